#include "library/fixture.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <set>

namespace latchkey::test {
namespace {

/// The same semaphore, through a client of its own.
Semaphore replica(const Deployment& redis, std::int64_t permits) {
    return redis.client().semaphore("pool", permits, {.lease = long_lease});
}

TEST(Semaphore, GivesOutItsPermitsAndNoMore) {
    const Deployment redis;
    const auto pool = replica(redis, 5);
    EXPECT_EQ(pool.available(), 5);
    auto three = pool.acquire(3);
    const auto one = pool.acquire();
    EXPECT_GT(one.token(), three.token());
    EXPECT_EQ(pool.available(), 1);
    EXPECT_FALSE(pool.try_acquire(2));
    EXPECT_FALSE(pool.try_acquire_for(20ms, 2));
    three.release();
    EXPECT_EQ(pool.available(), 4);
    EXPECT_TRUE(pool.try_acquire(4));
}

TEST(Semaphore, ListsEachHolderWithItsPermits) {
    const Deployment redis;
    const auto pool = replica(redis, 5);
    const auto three = pool.acquire(3);
    const auto one = pool.acquire();
    const auto holders = pool.holders();
    ASSERT_EQ(holders.size(), 2);
    EXPECT_NE(holders[0].token, holders[1].token);
    for (const auto& holder : holders) {
        EXPECT_EQ(holder.permits, holder.token == three.token() ? 3 : 1);
    }
}

TEST(Semaphore, CanBeAsLargeAsTheLimit) {
    const Deployment redis;
    const auto pool = replica(redis, limits::max_count);
    const auto nearly_all = pool.acquire(limits::max_count - 1);
    EXPECT_EQ(pool.available(), 1);
}

TEST(Semaphore, NeverExceedsItsSizeUnderMixedRequests) {
    const Deployment redis;
    const std::array pools{replica(redis, 4), replica(redis, 4), replica(redis, 4)};
    std::atomic<int> in_use = 0;
    in_parallel(9, [&](int thread) {
        for (int round = 0; round < 60; ++round) {
            const int permits = 1 + ((thread + round) / 4 % 4);
            const auto lease = pools.at(static_cast<std::size_t>(thread % 3)).acquire(permits);
            EXPECT_LE(in_use += permits, 4);
            std::this_thread::sleep_for(100us);
            in_use -= permits;
        }
    });
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST(Semaphore, AdmitsAsManyThreadsOfOneClientAsItHasPermits) {
    const Deployment redis;
    auto all = replica(redis, 3).acquire(3);
    const auto pool = replica(redis, 3);
    std::array waiters{start_acquire(pool, 1), start_acquire(pool, 1), start_acquire(pool, 1)};
    EXPECT_FALSE(waiters[0].ends_within(a_while));
    all.release();
    const std::array leases{waiters[0].get(), waiters[1].get(), waiters[2].get()};
    EXPECT_EQ(pool.available(), 0);
}

TEST(Semaphore, ServesALargeRequestBeforeTheSmallOnesBehindIt) {
    const Deployment redis;
    const auto pool = replica(redis, 2);
    auto first = pool.acquire();
    auto second = pool.acquire();
    // Any other waiter can be overtaken until its client has subscribed.
    const HoldOptions fair{.lease = long_lease, .fair = true};
    auto large = enqueue(redis, redis.client().semaphore("pool", 2, fair), 2);
    auto small = enqueue(redis, replica(redis, 2), 1);
    first.release();
    EXPECT_FALSE(small.ends_within(a_recheck));
    EXPECT_FALSE(pool.try_acquire());
    second.release();
    EXPECT_TRUE(large.ends_within(promptly));
    large.get().release();
    EXPECT_TRUE(small.ends_within(promptly));
    EXPECT_TRUE(small.get().valid());
}

TEST(Semaphore, ServesSmallRequestsWhenTheLargeOneAheadGivesUp) {
    const Deployment redis;
    const auto held = replica(redis, 2).acquire();
    auto large = enqueue(redis, replica(redis, 2), 2);
    auto small = enqueue(redis, replica(redis, 2), 1);
    large.stop();
    EXPECT_TRUE(small.get().valid());
}

TEST(Semaphore, GainsNoPermitsWhenAnotherReplicaStarts) {
    const Deployment redis;
    const auto all = replica(redis, 3).acquire(3);
    const auto newcomer = replica(redis, 3);
    EXPECT_EQ(newcomer.available(), 0);
    EXPECT_FALSE(newcomer.try_acquire());
}

TEST(Semaphore, RefusesAnotherSizeOnlyWhileItIsInUse) {
    const Deployment redis;
    auto lease = replica(redis, 3).acquire();
    const auto larger = replica(redis, 17);
    const auto message = message_of<Misconfigured>([&] { return larger.try_acquire(); });
    EXPECT_TRUE(mentions(message, "\"pool\""));
    EXPECT_TRUE(mentions(message, " 3"));
    EXPECT_EQ(replica(redis, 3).available(), 2);
    lease.release();
    EXPECT_TRUE(larger.try_acquire(17));
}

TEST(Semaphore, CanBeJoinedWithoutASizeOnlyWhenItHasOne) {
    const Deployment redis;
    const auto joined = redis.client().semaphore("pool");
    EXPECT_FAILS(joined.try_acquire(), Misconfigured);
    EXPECT_FAILS(joined.available(), Misconfigured);
    const auto lease = replica(redis, 3).acquire();
    EXPECT_EQ(joined.available(), 2);
    EXPECT_TRUE(joined.try_acquire(2));
}

TEST(Semaphore, RefusesARequestForMorePermitsThanExist) {
    const Deployment redis;
    const auto pool = replica(redis, 3);
    EXPECT_FAILS(pool.acquire(4), std::invalid_argument);
    EXPECT_FAILS(pool.try_acquire(4), std::invalid_argument);
    EXPECT_EQ(redis.stored_objects(), 0);
    pool.set_permits(5);
    EXPECT_TRUE(pool.try_acquire(5));
    EXPECT_FAILS(pool.try_acquire_for(patience, 6), std::invalid_argument);
}

TEST(Semaphore, AdmitsWaitersWhenItGrows) {
    const Deployment redis;
    const auto held = replica(redis, 1).acquire();
    auto first = enqueue(redis, replica(redis, 1), 1);
    auto second = enqueue(redis, replica(redis, 1), 1);
    redis.client().semaphore("pool").set_permits(3);
    const std::array leases{first.get(), second.get()};
    EXPECT_EQ(replica(redis, 1).available(), 0);
}

TEST(Semaphore, RevokesNothingWhenItShrinks) {
    const Deployment redis;
    const auto pool = replica(redis, 3);
    auto two = pool.acquire(2);
    auto one = pool.acquire();
    pool.set_permits(1);
    EXPECT_EQ(pool.available(), 0);
    EXPECT_TRUE(two.release());
    EXPECT_FALSE(pool.try_acquire());
    EXPECT_TRUE(one.release());
    EXPECT_EQ(pool.available(), 1);
}

TEST(Semaphore, FailsWaitersThatAskForMoreThanItsNewSize) {
    const Deployment redis;
    const auto pool = replica(redis, 3);
    auto all = pool.acquire(3);
    auto large = enqueue(redis, replica(redis, 3), 3);
    auto small = enqueue(redis, replica(redis, 3), 2);
    pool.set_permits(2);
    EXPECT_FAILS(large.get(), Misconfigured);
    all.release();
    EXPECT_TRUE(small.get().valid());
}

TEST(Semaphore, KeepsWaitersWaitingWhileItIsDrained) {
    const Deployment redis;
    const auto pool = replica(redis, 2);
    auto all = pool.acquire(2);
    auto earlier = enqueue(redis, replica(redis, 2), 1);
    pool.set_permits(0);
    all.release();
    auto later = enqueue(redis, replica(redis, 2), 1);
    EXPECT_FALSE(pool.try_acquire());
    EXPECT_FALSE(earlier.ends_within(a_recheck));
    pool.reset_permits();
    const std::array leases{earlier.get(), later.get()};
    EXPECT_EQ(pool.available(), 0);
}

TEST(Semaphore, KeepsAnOverrideThroughIdleTimesUntilItIsReset) {
    const Deployment redis;
    const auto admin = redis.client().semaphore("pool");
    admin.set_permits(7);
    const auto expiring = redis.client().semaphore("pool", 3, {.lease = 300ms, .renew = false});
    const auto forgotten = expiring.acquire(7);
    EXPECT_TRUE(eventually([&] { return admin.available() == 7; }));
    EXPECT_TRUE(throughout(a_while, [&] { return admin.available() == 7; }));
    EXPECT_EQ(replica(redis, 3).available(), 7);
    admin.reset_permits();
    EXPECT_EQ(replica(redis, 3).available(), 3);
    EXPECT_EQ(redis.stored_objects(), 0);
}

TEST(Semaphore, AcceptsTheStoredSizeOrTheOverrideAndNoOther) {
    const Deployment redis;
    const auto pool = replica(redis, 3);
    const auto lease = pool.acquire();
    pool.set_permits(5);
    EXPECT_TRUE(replica(redis, 3).try_acquire());
    EXPECT_TRUE(replica(redis, 5).try_acquire());
    EXPECT_FAILS(replica(redis, 4).try_acquire(), Misconfigured);
}

TEST(Semaphore, GivesUniqueTokensThatRiseWithinEachClient) {
    const Deployment redis;
    const std::array pools{replica(redis, 2), replica(redis, 2)};
    std::array<std::atomic<std::uint64_t>, 2> earlier{};
    std::mutex guard;
    std::set<std::uint64_t> tokens;
    in_parallel(8, [&](int thread) {
        const auto client = static_cast<std::size_t>(thread % 2);
        for (int round = 0; round < 100; ++round) {
            const std::uint64_t seen = earlier.at(client);
            const auto lease = pools.at(client).acquire();
            ASSERT_GT(lease.token(), seen);
            earlier.at(client) = lease.token();
            const std::scoped_lock lock{guard};
            ASSERT_TRUE(tokens.insert(lease.token()).second);
        }
    });
}

} // namespace
} // namespace latchkey::test
