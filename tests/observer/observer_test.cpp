#include "library/fixture.hpp"
#include "support/forked.hpp"

#include <latchkey/observer.hpp>
#include <latchkey/scheduler.hpp>

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <latch>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace latchkey::test {
namespace {

using Lines = std::vector<std::string>;

class Observing : public ::testing::Test {
protected:
    [[nodiscard]] Observer recorder() {
        return [this](const ClientEvent& event) {
            const std::scoped_lock lock{mutex_};
            events_.push_back(event);
        };
    }

    template <class Kind>
    [[nodiscard]] std::vector<Kind> seen() {
        const std::scoped_lock lock{mutex_};
        std::vector<Kind> found;
        for (const ClientEvent& event : events_) {
            if (const auto* const wanted = std::get_if<Kind>(&event)) {
                found.push_back(*wanted);
            }
        }
        return found;
    }

    /// Waits and holds, without their durations and tokens.
    [[nodiscard]] Lines story() {
        const std::scoped_lock lock{mutex_};
        Lines lines;
        for (const ClientEvent& event : events_) {
            if (const auto* const wait = std::get_if<WaitEnded>(&event)) {
                lines.push_back(
                    fmt::format("{} {} {}", wait->primitive, wait->name, to_string(wait->outcome)));
            } else if (const auto* const began = std::get_if<HoldBegan>(&event)) {
                lines.push_back("+" + began->name);
            } else if (const auto* const ended = std::get_if<HoldEnded>(&event)) {
                lines.push_back((ended->lost ? "lost " : "-") + ended->name);
            }
        }
        return lines;
    }

    [[nodiscard]] Client observed() { return redis.client({.observer = recorder()}); }

    Deployment redis;
    Client other = redis.client();

private:
    std::mutex mutex_;
    std::vector<ClientEvent> events_;
};

TEST_F(Observing, SeesAHoldInOrderBeforeTheClientIsGone) {
    std::uint64_t token = 0;
    {
        const Lease lease = observed().mutex("m").acquire();
        token = lease.token();
        std::this_thread::sleep_for(20ms);
    }
    ASSERT_EQ(story(), (Lines{"+m", "mutex m succeeded", "-m"}));
    const HoldEnded ended = seen<HoldEnded>().front();
    EXPECT_EQ(seen<HoldBegan>().front().token, token);
    EXPECT_EQ(ended.token, token);
    EXPECT_GE(ended.duration, 20ms);
    EXPECT_LT(ended.duration, patience);
}

TEST_F(Observing, SeesEveryPrimitive) {
    {
        const Client client = observed();
        static_cast<void>(client.semaphore("s", 2).acquire());
        static_cast<void>(client.shared_mutex("r").acquire_shared());
        static_cast<void>(client.multi_lock({"b", "a"}).acquire());
        static_cast<void>(client.election("e").campaign("me"));
        static_cast<void>(client.election("nobody").await_change_for(0s, 0));
        static_cast<void>(client.latch("l", 1).wait_for(0s));
        client.barrier("g", 1).arrive_and_wait();
        static_cast<void>(client.phaser("p").join());
        client.call_once("o", [] {});
        static_cast<void>(client.redisson().lock("j").acquire());
    }
    // clang-format off
    EXPECT_EQ(story(), (Lines{"+s", "semaphore s succeeded", "-s",
                              "+r", "mutex r succeeded", "-r",
                              "+a", "+b", "mutex a succeeded", "-a", "-b",
                              "+e", "election e succeeded", "-e",
                              "election nobody timed_out",
                              "latch l timed_out",
                              "barrier g succeeded",
                              "+p", "phaser p succeeded", "-p",
                              "+o", "once o succeeded", "-o",
                              "+j", "Redisson lock j succeeded", "-j"}));
    // clang-format on
}

TEST_F(Observing, TellsHowBlockingAndAsynchronousWaitsEnded) {
    const Lease held = other.mutex("m").acquire();
    std::stop_source stopped;
    stopped.request_stop();
    const auto finish = [](auto operation, const std::stop_token& stop = {}) {
        const auto done = std::make_shared<std::promise<void>>();
        std::move(operation).start([done](const auto& /*result*/) { done->set_value(); }, stop);
        done->get_future().wait();
    };
    {
        const Client client = observed();
        EXPECT_FALSE(client.mutex("m").try_acquire_for(30ms));
        EXPECT_THROW(static_cast<void>(client.mutex("m").acquire(stopped.get_token())), Stopped);
        EXPECT_THROW(client.latch("m", 1).wait(), Misconfigured);
        finish(client.mutex("m").async_try_acquire_for(30ms));
        finish(client.mutex("m").async_acquire(), stopped.get_token());
        finish(client.latch("m", 1).async_wait());
        finish(client.barrier("g", 1).async_arrive_and_wait());
    }
    ASSERT_EQ(story(),
              (Lines{"mutex m timed_out", "mutex m stopped", "latch m failed", "mutex m timed_out",
                     "mutex m stopped", "latch m failed", "barrier g succeeded"}));
    const auto waits = seen<WaitEnded>();
    EXPECT_GE(waits[0].duration, 30ms);
    EXPECT_GE(waits[3].duration, 30ms);
    EXPECT_NE(waits[2].error.find("in use as a mutex"), std::string::npos);
    EXPECT_EQ(waits[5].error, waits[2].error);
}

TEST_F(Observing, SeesALossOnceAndBeforeTheHolderLetsGo) {
    {
        const Lease lease = observed().mutex("m", {.lease = short_lease}).acquire();
        const std::stop_token loss = lease.stop_token();
        other.mutex("m").force_unlock();
        EXPECT_TRUE(eventually([&] { return !seen<HoldEnded>().empty(); }));
    }
    EXPECT_EQ(story(), (Lines{"+m", "mutex m succeeded", "lost m"}));
}

TEST_F(Observing, SeesAReconnection) {
    Proxy& proxy = redis.add_proxy();
    const Lease lease = redis.client(proxy, {.observer = recorder()}).mutex("m").acquire();
    EXPECT_TRUE(seen<Reconnected>().empty());
    proxy.cut(Link::commands);
    ASSERT_TRUE(eventually([&] { return !seen<Reconnected>().empty(); }));
    const auto breaks = seen<Disconnected>();
    const std::string server = seen<Reconnected>().front().server;
    const auto before = std::ranges::find(breaks, server, &Disconnected::server);
    ASSERT_NE(before, breaks.end());
    EXPECT_NE(before->cause, "");
}

TEST_F(Observing, SeesWhatASchedulerLogs) {
    Lines logged;
    {
        Scheduler jobs{observed(), {.on_event = [&](const JobEvent& event) {
                           logged.push_back(to_string(event));
                       }}};
        jobs.add("job", Cron{"0 0 29 2 *"}, [] { throw std::runtime_error{"no disk"}; });
        jobs.trigger("job");
        ASSERT_TRUE(eventually([&] { return seen<JobEvent>().size() == 2; }));
    }
    const auto events = seen<JobEvent>();
    EXPECT_EQ(events[0].kind, JobEvent::Kind::started);
    EXPECT_EQ(events[1].record.outcome, JobOutcome::failed);
    EXPECT_EQ(logged, (Lines{to_string(events[0]), to_string(events[1])}));
}

TEST_F(Observing, GoesOnAfterTheObserverThrowsOrUsesTheClient) {
    {
        std::optional<Client> client;
        client = redis.client({.observer = [&, record = recorder()](const ClientEvent& event) {
            if (std::holds_alternative<HoldBegan>(event)) {
                client->ping();
            }
            record(event);
            throw std::runtime_error{"the log is full"};
        }});
        static_cast<void>(client->mutex("m").acquire());
        ASSERT_TRUE(eventually([&] { return story().size() == 3; }));
    }
    EXPECT_EQ(story(), (Lines{"+m", "mutex m succeeded", "-m"}));
}

TEST_F(Observing, RenewsLeasesWhileTheObserverHangs) {
    std::latch freed{1};
    const Client client = redis.client({.observer = [&](const ClientEvent&) { freed.wait(); }});
    Lease lease = client.mutex("m", {.lease = 2s}).acquire();
    EXPECT_TRUE(throughout(2200ms, [&] { return lease.valid(); }));
    EXPECT_TRUE(lease.release());
    freed.count_down();
}

TEST_F(Observing, CountsWhatIsDroppedWhileTheObserverHangs) {
    std::atomic<bool> told = false;
    std::latch entered{1};
    std::latch freed{1};
    {
        const Client client =
            redis.client({.observer = [&, record = recorder()](const ClientEvent& event) {
                if (std::holds_alternative<HoldBegan>(event)) {
                    entered.count_down();
                    freed.wait();
                }
                record(event);
                if (std::holds_alternative<EventsDropped>(event)) {
                    told = true;
                }
            }});
        const Mutex mutex = client.mutex("m", {.lease = long_lease});
        Lease lease = mutex.acquire();
        entered.wait();
        std::stop_source stopped;
        stopped.request_stop();
        for (std::size_t count = 0; count < max_waiting_events + 5; ++count) {
            mutex.async_acquire().start([](const auto& /*result*/) {}, stopped.get_token());
        }
        std::promise<void> all_ended;
        mutex.async_acquire().start([&](const auto& /*result*/) { all_ended.set_value(); },
                                    stopped.get_token());
        all_ended.get_future().wait();
        EXPECT_TRUE(lease.release());
        freed.count_down();
        EXPECT_TRUE(eventually([&] { return told.load(); }, 3 * patience));
    }
    EXPECT_EQ(seen<WaitEnded>().size(), max_waiting_events);
    ASSERT_EQ(seen<EventsDropped>().size(), 1);
    EXPECT_EQ(seen<EventsDropped>().front().count, 8); // seven waits and the release
}

TEST_F(Observing, LetsTheClientEndWithoutAllThatASlowObserverHasLeft) {
    constexpr std::size_t waits = 100;
    {
        const Client client = redis.client(
            {.request_timeout = 50ms, .observer = [record = recorder()](const ClientEvent& event) {
                 std::this_thread::sleep_for(200ms);
                 record(event);
             }});
        std::stop_source stopped;
        stopped.request_stop();
        for (std::size_t count = 0; count < waits; ++count) {
            EXPECT_THROW(client.latch("l", 1).wait(stopped.get_token()), Stopped);
        }
    }
    ASSERT_EQ(seen<EventsDropped>().size(), 1);
    EXPECT_EQ(seen<EventsDropped>().front().count + seen<WaitEnded>().size(), waits);
}

TEST_F(Observing, ReportsOnlyItsOwnEventsInAForkedChild) {
    const Client client = observed();
    Lease inherited = client.mutex("parent").acquire();
    ASSERT_TRUE(eventually([&] { return story().size() == 2; }));
    Forked child{[&] {
        inherited = {};
        static_cast<void>(client.mutex("child").acquire());
        EXPECT_TRUE(eventually([&] { return story().size() >= 5; }));
        EXPECT_EQ(story(), (Lines{"+parent", "mutex parent succeeded", "+child",
                                  "mutex child succeeded", "-child"}));
    }};
    EXPECT_TRUE(child.passed());
}

TEST(ClientEvent, ReadsAsOneLineWhateverTheName) {
    EXPECT_EQ(to_string(WaitEnded{"mutex", "a\nb", 2s, WaitOutcome::timed_out}),
              R"(mutex "a\nb": the wait timed out after 2s)");
    EXPECT_EQ(to_string(HoldEnded{"semaphore", "s", 7, 90s, true}),
              R"(semaphore "s": token 7 lost after 1m30s)");
}

} // namespace
} // namespace latchkey::test
