#include "library/fixture.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>

namespace latchkey::test {

INSTANTIATE_TEST_SUITE_P(, Hold, ::testing::Values("Mutex", "Semaphore"),
                         [](const auto& kind) { return kind.param; });

namespace {

int threads_in_this_process() {
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word && word != "Threads:";) {
    }
    int threads = 0;
    status >> threads;
    return threads;
}

TEST_P(Hold, ExcludesAnotherClientUntilItIsReleased) {
    const auto rival = new_contender();
    auto lease = lock.acquire();
    EXPECT_FALSE(rival.try_acquire());
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(rival.try_acquire());
}

TEST_P(Hold, ExcludesAnotherTaskOnTheSameThreadAndIsReleasedOnAnyThread) {
    auto lease = lock.acquire();
    EXPECT_FALSE(lock.try_acquire());
    EXPECT_FALSE(lock.try_acquire_for(50ms));
    in_parallel(1, [&](int) { EXPECT_TRUE(lease.release()); });
    EXPECT_TRUE(lock.try_acquire());
}

TEST_P(Hold, CanBeTakenAgainRightAfterAReleaseThatWasNotAwaited) {
    for (int round = 0; round < 200; ++round) {
        ASSERT_TRUE(lock.try_acquire()) << "round " << round;
    }
}

TEST_P(Hold, WaitsOutItsTimeoutAndThenLeavesTheQueue) {
    auto lease = lock.acquire();
    const auto rival = new_contender();
    const Stopwatch watch;
    EXPECT_FALSE(rival.try_acquire_for(a_while));
    EXPECT_GE(watch.elapsed(), a_while);
    EXPECT_FALSE(rival.try_acquire_until(std::chrono::system_clock::now() + a_while));
    EXPECT_GE(watch.elapsed(), 2 * a_while);
    lease.release();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST_P(Hold, TriesOnceWhenItsTimeHasAlreadyPassed) {
    for (const Duration timeout : {Duration{0s}, {1ns}, {-1s}, {std::chrono::hours::min()}}) {
        auto lease = new_contender().try_acquire_for(timeout);
        ASSERT_TRUE(lease);
        EXPECT_FALSE(lock.try_acquire_for(timeout));
        EXPECT_FALSE(lock.try_acquire_until(std::chrono::system_clock::time_point::min()));
        lease->release();
    }
}

TEST_P(Hold, TakesTheLargestTimeoutOrDeadlineAsForEver) {
    auto lease = lock.acquire();
    Background<bool> timed{[rival = new_contender()](const std::stop_token& stop) {
        return rival.try_acquire_for(std::chrono::hours::max(), stop).has_value();
    }};
    Background<bool> dated{[rival = new_contender()](const std::stop_token&) {
        return rival.try_acquire_until(std::chrono::system_clock::time_point::max()).has_value();
    }};
    EXPECT_FALSE(timed.ends_within(a_while));
    EXPECT_FALSE(dated.ends_within(0s));
    lease.release();
    EXPECT_TRUE(timed.get());
    EXPECT_TRUE(dated.get());
}

TEST_P(Hold, IsHandedToAWaiterWithoutWaitingForItsRecheck) {
    const std::array contenders{lock, new_contender()};
    auto lease = lock.acquire();
    int prompt_handovers = 0;
    for (std::size_t round = 1; round <= 10; ++round) {
        auto waiter = enqueue(redis, contenders.at(round % 2));
        lease.release();
        prompt_handovers += waiter.ends_within(a_while) ? 1 : 0;
        lease = waiter.get();
    }
    EXPECT_GT(prompt_handovers, 5);
}

TEST_P(Hold, ThrowsStoppedWhenAWaitIsStoppedAndServesTheNextWaiter) {
    auto lease = lock.acquire();
    auto stopped = enqueue(redis, new_contender());
    auto next = enqueue(redis, new_contender());
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);
    lease.release();
    EXPECT_TRUE(next.get().valid());
}

TEST_P(Hold, TakesNothingWithATokenThatIsAlreadyStopped) {
    std::stop_source source;
    source.request_stop();
    EXPECT_FAILS(lock.acquire(source.get_token()), Stopped);
    EXPECT_FAILS(lock.try_acquire_for(1h, source.get_token()), Stopped);
    EXPECT_TRUE(lock.is_free());
}

TEST_P(Hold, LeavesNothingBehindWhenThousandsOfAcquiresAreCancelled) {
    const std::array contenders{lock, new_contender()};
    std::atomic<int> cancelled = 0;
    in_parallel(4, [&](int thread) {
        const auto& contender = contenders.at(static_cast<std::size_t>(thread % 2));
        for (int round = 0; round < 500; ++round) {
            // Sweeps the instants from before the request is sent until after its grant.
            const std::chrono::microseconds instant{round * 37 % 600};
            auto acquiring = start_acquire(contender);
            std::this_thread::sleep_for(instant);
            acquiring.stop();
            try {
                EXPECT_TRUE(acquiring.get().valid());
            } catch (const Stopped&) {
                ++cancelled;
            }
        }
    });
    EXPECT_GT(cancelled, 0);
    for (const auto& contender : contenders) {
        (void)contender.holders(); // answered after all that its client has yet to send
    }
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    EXPECT_TRUE(throughout(a_while, [&] { return redis.stored_objects() == 0; }));
}

TEST_P(Hold, KeepsLivingWaitersInTheirPlacesForTenLeases) {
    const HoldOptions fair{.lease = short_lease, .fair = true};
    auto lease = lock.acquire();
    std::array waiters{enqueue(redis, new_contender(fair)), enqueue(redis, new_contender(fair)),
                       enqueue(redis, new_contender(fair))};
    EXPECT_FALSE(waiters.front().ends_within(10 * short_lease));
    auto latecomer = enqueue(redis, new_contender());
    for (auto& waiter : waiters) {
        lease.release();
        lease = waiter.get();
        EXPECT_TRUE(lease.valid());
    }
    lease.release();
    EXPECT_TRUE(latecomer.get().valid());
}

TEST_P(Hold, ServesFairWaitersInOrderOfArrivalAcrossThreadsAndClients) {
    const HoldOptions fair{.lease = long_lease, .fair = true};
    const auto here = new_contender(fair);
    const auto there = new_contender(fair);
    auto lease = here.acquire();
    std::array waiters{enqueue(redis, there), enqueue(redis, here), enqueue(redis, here),
                       enqueue(redis, there), enqueue(redis, here)};
    for (auto& waiter : waiters) {
        lease = {};
        EXPECT_FALSE(here.try_acquire());
        lease = waiter.get();
    }
}

TEST_P(Hold, IsNotKeptFromAWaiterByThreadsThatPassItAmongThemselves) {
    std::atomic<int> holds = 0;
    Background<void> crowd{[&](const std::stop_token& stop) {
        in_parallel(4, [&](int) {
            while (!stop.stop_requested()) {
                const auto lease = lock.acquire();
                ++holds;
            }
        });
    }};
    ASSERT_TRUE(eventually([&] { return holds > 100; }));
    EXPECT_TRUE(new_contender().try_acquire_for(promptly));
}

TEST_P(Hold, AdmitsASiblingThreadWhenAFixedLeaseIsNeverReleased) {
    const auto fixed = new_contender({.lease = short_lease, .renew = false});
    const Stopwatch watch;
    const auto forgotten = fixed.acquire();
    const auto successor = start_acquire(fixed).get();
    EXPECT_FALSE(forgotten.valid());
    EXPECT_GT(watch.elapsed(), short_lease * 3 / 4);
    EXPECT_LT(watch.elapsed(), short_lease + promptly);
    EXPECT_GT(successor.remaining(), short_lease / 2);
}

TEST_P(Hold, ReportsWhoHoldsIt) {
    EXPECT_TRUE(lock.holders().empty());
    const auto lease = lock.acquire();
    const auto waiter = enqueue(redis, new_contender());
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size());

    const auto holders = new_contender().holders();
    ASSERT_EQ(holders.size(), 1);
    EXPECT_EQ(holders[0].host, host.data());
    EXPECT_EQ(holders[0].pid, ::getpid());
    EXPECT_EQ(holders[0].token, lease.token());
    EXPECT_LT(abs(std::chrono::system_clock::now() - holders[0].since), patience);
}

TEST_P(Hold, NeedsNoMoreConnectionsChannelsOrThreadsForThousandsOfNames) {
    constexpr int threads = 20;
    constexpr int names = 2000;
    auto& proxy = redis.add_proxy();
    const auto holder = warm_client(redis, proxy);
    const auto waiter = warm_client(redis, proxy);
    ASSERT_TRUE(eventually([&] { return redis.listening_clients() == 2; }));
    const auto connections = proxy.accepted_connections();
    const auto threads_before = threads_in_this_process();

    std::vector<Lease> leases(names);
    in_parallel(threads, [&](int first) {
        for (int number = first; number < names; number += threads) {
            const auto name = std::to_string(number);
            leases.at(static_cast<std::size_t>(number)) = lock_of(holder, lasting, name).acquire();
            EXPECT_FALSE(lock_of(waiter, lasting, name).try_acquire_for(5ms));
        }
    });
    // In a cluster they may yet meet more shards, and have a channel for each hash tag in use.
    const auto more_shards = redis.primaries() - 1;
    EXPECT_LE(proxy.accepted_connections(), connections + 10 * more_shards);
    EXPECT_LE(redis.subscribed_channels(), more_shards == 0 ? 2 : 2 * 1024);
    EXPECT_TRUE(eventually([&] { return threads_in_this_process() <= threads_before; }));
}

TEST_P(Hold, LeavesNoKeyForThousandsOfNamesYetTokensStillRise) {
    constexpr int threads = 10;
    constexpr int names = 5000;
    const auto client = redis.client();
    const auto first_token = lock_of(client, lasting, "0").acquire().token();
    in_parallel(threads, [&](int first) {
        for (int number = first; number < names; number += threads) {
            EXPECT_TRUE(lock_of(client, lasting, std::to_string(number)).try_acquire());
        }
    });
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    EXPECT_GT(lock_of(redis.client(), lasting, "0").acquire().token(), first_token);
}

} // namespace
} // namespace latchkey::test
