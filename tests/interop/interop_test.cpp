// latchkey beside a real Redisson. `./dev interop` sets CLASSPATH and LATCHKEY_TEST_TOPOLOGY.

#include "redisson/fixture.hpp"
#include "support/forked.hpp"
#include "support/process.hpp"
#include "support/topology/cluster.hpp"
#include "support/topology/replicated.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>

namespace latchkey::test {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::milliseconds watchdog_lease = 1500ms;

std::string topology() {
    const char* const name = std::getenv("LATCHKEY_TEST_TOPOLOGY"); // NOLINT(concurrency-mt-unsafe)
    return name ? name : "single";
}

/// Never destroyed, as a forked child exits through the static destructors.
Topology& servers() {
    static Topology* const started =
        topology() == "cluster" ? static_cast<Topology*>(new Cluster{{.failure_timeout = 2min}})
                                : new Replicated;
    return *started;
}

/// Peer.java, which the tests share since it is slow to start.
class Java {
public:
    void start(const std::string& call) {
        if (!process_) {
            process_.emplace(std::vector<std::string>{"java", "-XX:TieredStopAtLevel=1",
                                                      "-XX:+UseSerialGC", "Peer", topology(),
                                                      fmt::format("redis://127.0.0.1:{}",
                                                                  servers().primary().port()),
                                                      std::to_string(watchdog_lease.count())},
                             ProcessOptions{.capture_errors = false});
        }
        process_->write(call + "\n");
    }

    std::string result() {
        const auto line = process_->read_line(1min); // NOLINT(*-optional-access)
        if (!line) {
            kill();
            throw std::runtime_error{"Java did not answer"};
        }
        const auto space = line->find(' ');
        returned_ = Steady::time_point{std::chrono::nanoseconds{std::stoll(line->substr(space))}};
        return line->substr(0, space);
    }

    std::string operator()(const std::string& call) {
        start(call);
        return result();
    }

    [[nodiscard]] Steady::time_point returned() const { return returned_; }
    void kill() { process_.reset(); }

private:
    std::optional<Process> process_;
    Steady::time_point returned_;
};

/// What one side does to the object of a name, in Java's words and in ours.
struct Step {
    std::string verb;
    std::function<void(const std::string&)> ours;
};

class Interop : public ::testing::Test {
protected:
    /// In each direction, one side does `close` and later `open`, while the other is in `wait`.
    static void expect_prompt_wake_ups(const std::string& kind, const Step& close, const Step& wait,
                                       const Step& open) {
        const auto call = [](const Step& step, const std::string& name) {
            return step.verb + " " + name + " 1";
        };
        expect_prompt(kind + "-wakes-java", [&](const std::string& name) {
            close.ours(name);
            java.start(call(wait, name));
            std::this_thread::sleep_for(a_moment);
            const auto opened = Steady::now();
            open.ours(name);
            EXPECT_EQ(java.result(), "done");
            return java.returned() - opened;
        });
        expect_prompt(kind + "-wakes-cpp", [&](const std::string& name) {
            java(call(close, name));
            Background<Steady::time_point> waiter{[&](const std::stop_token&) {
                wait.ours(name);
                return Steady::now();
            }};
            EXPECT_FALSE(waiter.ends_within(a_moment));
            const auto opened = Steady::now();
            EXPECT_EQ(java(call(open, name)), "done");
            return waiter.get() - opened;
        });
    }

    // Each round has its own name, and so its own slot. A busy machine may delay two of the nine.
    static void expect_prompt(const std::string& what,
                              const std::function<Steady::duration(const std::string&)>& measure) {
        std::array<std::chrono::duration<double, std::milli>, 9> delays{};
        int round = 0;
        std::ranges::generate(delays, [&] { return measure(what + std::to_string(++round)); });
        std::ranges::sort(delays);
        fmt::print("{}: median {:.1f} ms, longest {:.1f} ms\n", what, delays[4].count(),
                   delays[8].count());
        EXPECT_GT(delays[0].count(), 0) << what;
        EXPECT_LT(delays[6].count(), 100) << what;
    }

    static inline Java java;
    Redisson ours = Client{servers().url()}.redisson();
};

TEST_F(Interop, EachSideIsKeptOutByTheOthersLock) {
    for (const std::string name : {"orders", "orders:{42}", "주문"}) {
        ASSERT_EQ(java("lock " + name), "done");
        ASSERT_EQ(java("lock " + name), "done");
        EXPECT_EQ(java("unlock " + name), "done");
        EXPECT_FALSE(ours.lock(name).try_acquire());
        EXPECT_EQ(java("unlock " + name), "done");

        Lease lease = ours.lock(name).acquire();
        EXPECT_EQ(java("isLocked " + name), "true");
        EXPECT_EQ(java("tryLock " + name), "false");
        EXPECT_EQ(java("unlock " + name), "IllegalMonitorStateException");
        EXPECT_TRUE(lease.release());
    }
}

TEST_F(Interop, NoUpdateIsLostUnderASharedLock) {
    constexpr int rounds = 200;
    const testing::TemporaryDirectory directory;
    const std::string file = directory.path() + "/letters";
    std::ofstream{file}.close();
    const auto read = [&] {
        std::string text;
        std::ifstream{file} >> text;
        return text;
    };
    const auto update = [&] {
        RedissonLock lock = ours.lock("letters");
        for (int round = 0; round < rounds; ++round) {
            const std::scoped_lock hold{lock};
            const std::string before = read();
            std::this_thread::sleep_for(1ms);
            std::ofstream{file} << before << 'c';
        }
    };
    ASSERT_EQ(java("isLocked letters"), "false");
    Forked child{update};
    java.start(fmt::format("update letters {} {}", 2 * rounds, file));
    update();
    EXPECT_TRUE(child.passed());
    EXPECT_EQ(java.result(), "done");

    std::string letters = read();
    EXPECT_EQ(std::ranges::count(letters, 'c'), 2 * rounds);
    EXPECT_EQ(std::ranges::count(letters, 'j'), 2 * rounds);
    const auto changes = std::ranges::unique(letters).begin() - letters.begin() - 1;
    fmt::print("the lock changed sides {} times in {} holds\n", changes, 4 * rounds);
    EXPECT_GE(changes, 2) << "the two sides did not contend";
}

TEST_F(Interop, EachSideIsWokenByTheOthersUnlock) {
    std::vector<Lease> leases;
    const Step lock{"lock", [&](auto& name) { leases.push_back(ours.lock(name).acquire()); }};
    expect_prompt_wake_ups("lock", lock, lock, {"unlock", [&](auto&) { leases.clear(); }});
}

TEST_F(Interop, EachSideIsWokenByTheOthersPermit) {
    expect_prompt_wake_ups("semaphore", {"drainPermits", [](auto&) {}},
                           {"acquire", [&](auto& name) { ours.semaphore(name).acquire(); }},
                           {"release", [&](auto& name) { ours.semaphore(name).release(); }});
}

TEST_F(Interop, EachSideIsWokenByTheOthersCountDown) {
    expect_prompt_wake_ups("latch",
                           {"trySetCount", [&](auto& name) { ours.latch(name).try_set_count(1); }},
                           {"await", [&](auto& name) { ours.latch(name).wait(); }},
                           {"countDown", [&](auto& name) { ours.latch(name).count_down(); }});
}

TEST_F(Interop, PermitsCrossOver) {
    const RedissonSemaphore pool = ours.semaphore("pool");
    EXPECT_EQ(java("trySetPermits pool 3"), "true");
    EXPECT_FALSE(pool.try_set_permits(9));
    pool.acquire(2);
    EXPECT_EQ(java("tryAcquire pool 2"), "false");
    EXPECT_EQ(java("release pool 2"), "done");
    EXPECT_EQ(java("addPermits pool 4"), "done");
    EXPECT_EQ(pool.drain_permits(), 7);
    pool.add_permits(-2);
    EXPECT_EQ(java("availablePermits pool"), "-2");
    pool.release(7);
    EXPECT_EQ(java("drainPermits pool"), "5");
    EXPECT_FALSE(pool.try_acquire());
}

TEST_F(Interop, CountDownsCrossOver) {
    const RedissonLatch tasks = ours.latch("tasks");
    EXPECT_TRUE(tasks.try_set_count(3));
    EXPECT_EQ(java("trySetCount tasks 9"), "false");
    EXPECT_EQ(java("countDown tasks"), "done");
    tasks.count_down();
    EXPECT_EQ(java("getCount tasks"), "1");
    EXPECT_FALSE(tasks.try_wait());
    EXPECT_EQ(java("countDown tasks"), "done");
    EXPECT_TRUE(tasks.try_wait());
}

TEST_F(Interop, BothSidesRefuseALatchWithAHashTagOnlyInACluster) {
    if (topology() == "cluster") {
        EXPECT_EQ(java("trySetCount a{b} 1"), "RedisException");
        EXPECT_FAILS(ours.latch("a{b}").count(), Misconfigured);
    } else {
        EXPECT_EQ(java("trySetCount a{b} 1"), "true");
        EXPECT_EQ(ours.latch("a{b}").count(), 1);
    }
}

TEST_F(Interop, EachSideCanForceTheOthersLockAndOursIsTold) {
    const Lease lease = ours.lock("forced", lasting).acquire();
    const std::stop_token lost = lease.stop_token();
    EXPECT_EQ(java("forceUnlock forced"), "true");
    EXPECT_TRUE(eventually([&] { return lost.stop_requested(); }));
    EXPECT_EQ(java("lock forced"), "done");
    EXPECT_TRUE(ours.lock("forced").force_unlock());
    EXPECT_EQ(java("unlock forced"), "IllegalMonitorStateException");
}

TEST_F(Interop, BothWatchdogsKeepALockUntilItsHolderIsKilled) {
    ASSERT_EQ(java("lock theirs"), "done");
    std::optional<Forked> holder{std::in_place, [&] {
                                     const Lease lease =
                                         ours.lock("ours", {.lease = watchdog_lease}).acquire();
                                     pause();
                                 }};
    ASSERT_TRUE(eventually([&] { return java("isLocked ours") == "true"; }));
    auto waiter = start_acquire(ours.lock("theirs"));
    java.start("lock ours");
    EXPECT_FALSE(waiter.ends_within(2 * watchdog_lease));

    const auto killed = Steady::now();
    holder.reset();
    EXPECT_EQ(java.result(), "done");
    EXPECT_GT(java.returned(), killed);
    EXPECT_FALSE(waiter.ends_within(0s));
    java.kill();
    EXPECT_TRUE(waiter.get().valid());
}

} // namespace
} // namespace latchkey::test
