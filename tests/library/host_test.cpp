// A program that handles signals, on a host that is short of threads or slow to look up names.

#include "library/fixture.hpp"
#include "library/worker.hpp"
#include "support/redis.hpp"

#include <latchkey/testing/server.hpp>

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <thread>

namespace latchkey::test {
namespace {

/// Meanwhile no thread can be started, as none gets a stack of this size.
class ThreadsRefused {
public:
    ThreadsRefused() {
        pthread_getattr_default_np(&usual_);
        pthread_attr_t huge;
        pthread_attr_init(&huge);
        pthread_attr_setstacksize(&huge, std::size_t{1} << 60U);
        pthread_setattr_default_np(&huge);
        EXPECT_THROW(std::jthread{[] {}}, std::system_error);
    }
    ThreadsRefused(const ThreadsRefused&) = delete;
    ThreadsRefused& operator=(const ThreadsRefused&) = delete;
    ~ThreadsRefused() { pthread_setattr_default_np(&usual_); }

private:
    pthread_attr_t usual_{};
};

class Host : public ::testing::Test {
protected:
    testing::Server server;
    std::string url_by_name =
        "redis://localhost:" + std::to_string(server.port()) + "?min_uptime=0";
    Client client{server.url()};
    Client other{server.url()};
};

TEST_F(Host, WithNoThreadToSpareStillTellsAHolderOfItsLoss) {
    const Lease lease = client.mutex("orders").acquire();
    const std::stop_token loss = lease.stop_token();
    other.ping();
    const ThreadsRefused refused;
    other.mutex("orders").force_unlock();
    EXPECT_TRUE(eventually([&] { return loss.stop_requested(); }));
}

TEST_F(Host, WithNoThreadToSpareTellsOfALossWhileAPhasersHookRuns) {
    const Lease lease = client.mutex("orders").acquire();
    const std::stop_token loss = lease.stop_token();
    other.ping();
    const auto hook = [&](const Advance&) {
        const ThreadsRefused refused;
        other.mutex("orders").force_unlock();
        return eventually([&] { return loss.stop_requested(); });
    };
    EXPECT_TRUE(client.phaser("steps", {.on_advance = hook}).join().arrive_and_wait().terminated);
}

TEST_F(Host, RunsAndLogsAJobOnceItHasAThreadAgain) {
    std::atomic<int> runs = 0;
    std::atomic<int> events = 0;
    Scheduler jobs{client, {.on_event = [&](const JobEvent&) { ++events; }}};
    {
        const ThreadsRefused refused;
        jobs.add("job", FixedRate{24h}, [&] { ++runs; });
        ASSERT_TRUE(eventually([&] { return jobs.status("job").running; }));
        EXPECT_TRUE(throughout(a_while, [&] { return runs == 0; }));
    }
    EXPECT_TRUE(eventually([&] { return runs == 1 && events == 2; }));
}

TEST_F(Host, WithNoThreadForALookUpFailsOnlyThatCall) {
    const Client by_name{url_by_name};
    const Scheduler starts_the_clients_threads{by_name};
    {
        const ThreadsRefused refused;
        EXPECT_THROW(by_name.ping(), Unavailable);
    }
    EXPECT_NO_THROW(by_name.ping());
}

TEST_F(Host, ThatIsSlowToLookUpTheServerStillReconnects) {
    Worker worker{url_by_name, long_lease, slow_resolver};
    worker.ask("acquire Mutex");
    EXPECT_EQ(worker.ask("release"), "yes");
    redis_command(server.port(), {"CLIENT", "KILL", "TYPE", "normal"});
    EXPECT_NE(worker.ask("acquire Mutex"), "no answer");
}

TEST_F(Host, LeavesASignalToTheThreadThatWaitsForIt) {
    Worker worker{url_by_name, long_lease};
    worker.ask("acquire Mutex");
    EXPECT_EQ(worker.ask("await_own_signal"), "yes");
}

TEST_F(Host, KeepsItsLeasesWhileASignalHandlerHoldsUpAWaiter) {
    static std::atomic<bool> holds_up;
    holds_up = true;
    const auto before = std::signal(SIGUSR1, [](int) {
        while (holds_up) {
            ::usleep(1000);
        }
    });
    const Lease busy = other.mutex("busy").acquire();
    const Lease lease = client.mutex("orders", {.lease = short_lease}).acquire();
    std::jthread waiter{[&](const std::stop_token& stop) {
        EXPECT_FAILS(client.mutex("busy").acquire(stop), Stopped);
    }};
    EXPECT_FALSE(other.mutex("orders").try_acquire_for(a_recheck));
    pthread_kill(waiter.native_handle(), SIGUSR1);
    EXPECT_FALSE(other.mutex("orders").try_acquire_for(3 * short_lease / 2));
    holds_up = false;
    waiter = {};
    static_cast<void>(std::signal(SIGUSR1, before));
}

TEST(Sleep, IsNotDrawnOutBySignals) {
    const auto before = std::signal(SIGUSR1, [](int) {});
    std::atomic<bool> awake = false;
    std::jthread sleeper{[&](const std::stop_token& stop) {
        sleep_for(a_while, stop);
        awake = true;
    }};
    EXPECT_TRUE(eventually([&] {
        pthread_kill(sleeper.native_handle(), SIGUSR1);
        return awake.load();
    }));
    sleeper = {};
    static_cast<void>(std::signal(SIGUSR1, before));
}

} // namespace
} // namespace latchkey::test
