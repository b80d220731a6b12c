#include "library/fixture.hpp"

#include <array>

namespace latchkey::test {
namespace {

/// A latch that exists, through a client of its own.
Latch created(const Deployment& redis, std::int64_t count, const LatchOptions& options = {}) {
    auto latch = redis.client().latch("import", count, options);
    latch.create();
    return latch;
}

Latch joined(const Deployment& redis) {
    return redis.client().latch("import");
}

TEST(Latch, ReleasesEveryWaiterAtZeroAndNoneBefore) {
    const Deployment redis;
    const auto latch = created(redis, 3);
    std::array waiters{enqueue(redis, latch), start_wait(latch), enqueue(redis, joined(redis))};
    joined(redis).count_down(2);
    EXPECT_EQ(latch.count(), 1);
    EXPECT_FALSE(latch.try_wait());
    EXPECT_FALSE(waiters[0].ends_within(a_while));
    latch.count_down();
    for (auto& waiter : waiters) {
        EXPECT_NO_THROW(waiter.get());
    }
}

TEST(Latch, StopsAtZeroAndStaysOpen) {
    const Deployment redis;
    const auto latch = created(redis, 2);
    latch.count_down(5);
    latch.count_down();
    latch.create();
    latch.cancel();
    EXPECT_FALSE(latch.count_down_once("late"));
    EXPECT_EQ(latch.count(), 0);
    EXPECT_EQ(latch.armed_count(), 2);
    EXPECT_TRUE(latch.try_wait());
    EXPECT_TRUE(joined(redis).wait_for(0s));
}

TEST(Latch, IsCreatedByWhoeverUsesItFirst) {
    const Deployment redis;
    const auto client = redis.client();
    EXPECT_EQ(client.latch("counted", 3).count(), 3);
    EXPECT_FALSE(client.latch("tried", 3).try_wait());
    EXPECT_FALSE(client.latch("awaited", 3).wait_for(10ms));
    client.latch("lowered", 3).count_down();
    for (const char* name : {"counted", "tried", "awaited", "lowered"}) {
        EXPECT_EQ(client.latch(name).armed_count(), 3) << name;
    }
    EXPECT_EQ(client.latch("asked about", 3).armed_count(), std::nullopt);
}

TEST(Latch, IsNeverTakenForFinishedWhileItIsMissing) {
    const Deployment redis;
    const auto latch = joined(redis);
    EXPECT_FALSE(latch.try_wait());
    EXPECT_FALSE(latch.wait_for(20ms));
    EXPECT_THROW(latch.count_down(), Misconfigured);
    EXPECT_THROW(latch.count_down_once("shard"), Misconfigured);
    EXPECT_FAILS(latch.count(), Misconfigured);
    EXPECT_EQ(latch.armed_count(), std::nullopt);
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST(Latch, ReleasesAWaiterThatCameBeforeItWasCreated) {
    const Deployment redis;
    auto early = start_wait(joined(redis));
    EXPECT_FALSE(early.ends_within(a_recheck));
    created(redis, 1, {.keep = 100ms}).count_down();
    EXPECT_NO_THROW(early.get());
}

TEST(Latch, CountsEachIdOncePerArming) {
    const Deployment redis;
    const auto latch = created(redis, 2);
    EXPECT_TRUE(latch.count_down_once("shard-1"));
    EXPECT_FALSE(joined(redis).count_down_once("shard-1"));
    EXPECT_EQ(latch.count(), 1);
    EXPECT_TRUE(latch.count_down_once("shard-2"));
    EXPECT_TRUE(latch.try_set_count(2));
    EXPECT_TRUE(latch.count_down_once("shard-1"));
}

TEST(Latch, LosesNoCountAmongThreadsAndClients) {
    const Deployment redis;
    const std::array latches{created(redis, 801), joined(redis)};
    in_parallel(8, [&](int thread) {
        for (int round = 0; round < 100; ++round) {
            latches.at(static_cast<std::size_t>(thread % 2)).count_down();
        }
    });
    EXPECT_EQ(latches[0].count(), 1);
}

TEST(Latch, AcceptsTheCountThatItWasDeclaredOrLastArmedWithAndNoOther) {
    const Deployment redis;
    const auto latch = created(redis, 2);
    const auto other = redis.client().latch("import", 3);
    EXPECT_THROW(other.count_down(), Misconfigured);
    EXPECT_FAILS(other.wait_for(patience), Misconfigured);
    EXPECT_EQ(latch.count(), 2);
    latch.count_down(2);
    EXPECT_TRUE(latch.try_set_count(5));
    EXPECT_THROW(other.count_down(), Misconfigured);
    redis.client().latch("import", 5).count_down();
    EXPECT_EQ(latch.count(), 4);
}

TEST(Latch, CanBeArmedAgainExceptWhileItCounts) {
    const Deployment redis;
    const auto latch = joined(redis);
    EXPECT_TRUE(latch.try_set_count(1));
    EXPECT_FALSE(latch.try_set_count(5));
    EXPECT_EQ(latch.count(), 1);
    latch.count_down();
    EXPECT_TRUE(latch.try_set_count(2));
    EXPECT_FALSE(latch.try_wait());
    latch.cancel();
    EXPECT_TRUE(latch.try_set_count(limits::max_count));
    EXPECT_EQ(latch.count(), limits::max_count);
}

TEST(Latch, BreaksForPresentAndLaterCallersWhenCancelled) {
    const Deployment redis;
    const auto latch = created(redis, 2);
    auto waiter = enqueue(redis, joined(redis));
    latch.cancel();
    EXPECT_TRUE(mentions(message_of<Broken>([&] { waiter.get(); }), "cancel"));
    EXPECT_FAILS(latch.wait_for(patience), Broken);
    EXPECT_FAILS(latch.try_wait(), Broken);
    EXPECT_FAILS(latch.count(), Broken);
    EXPECT_THROW(latch.count_down(), Broken);
}

TEST(Latch, IsUnharmedByWaitsThatTimeOutOrAreStopped) {
    const Deployment redis;
    const auto latch = created(redis, 1);
    const Stopwatch watch;
    EXPECT_FALSE(latch.wait_for(a_while));
    EXPECT_GE(watch.elapsed(), a_while);
    EXPECT_FALSE(latch.wait_for(std::chrono::hours::min()));
    EXPECT_FALSE(latch.wait_until(std::chrono::steady_clock::now() + 10ms));
    auto stopped = enqueue(redis, latch);
    stopped.stop();
    EXPECT_THROW(stopped.get(), Stopped);
    EXPECT_EQ(latch.count(), 1);
}

TEST(Latch, TakesTheLargestTimeoutAsForEver) {
    const Deployment redis;
    const auto latch = created(redis, 1, {limits::max_retention, limits::max_retention});
    Background<bool> waiter{
        [&](const std::stop_token& stop) { return latch.wait_for(Duration::forever(), stop); }};
    EXPECT_FALSE(waiter.ends_within(a_while));
    latch.count_down();
    EXPECT_TRUE(waiter.get());
    EXPECT_TRUE(joined(redis).try_wait());
}

TEST(Latch, IsKeptForAWhileOnceFinishedOrCancelledAndNoLonger) {
    const Deployment redis;
    const auto finished = created(redis, 1, {.keep = 1s});
    const auto cancelled = redis.client().latch("cancelled", 1, {.keep = 1s});
    cancelled.create();
    EXPECT_TRUE(throughout(1s + a_while, [&] { return redis.stored_objects() == 2; }));
    joined(redis).count_down();
    cancelled.cancel();
    EXPECT_TRUE(finished.try_wait());
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    EXPECT_FALSE(joined(redis).try_wait());
}

TEST(Latch, BreaksForItsWaitersWhenItExpiresUnfinished) {
    const Deployment redis;
    auto waiter = start_wait(redis.client().latch("import", 1, {.ttl = 500ms}));
    EXPECT_THROW(waiter.get(), Broken);
    EXPECT_EQ(joined(redis).armed_count(), std::nullopt);
}

TEST(Latch, BreaksForItsWaitersWhenItVanishes) {
    const Deployment redis;
    const auto latch = created(redis, 1);
    auto creator = enqueue(redis, latch);
    auto joiner = enqueue(redis, joined(redis));
    redis.delete_objects();
    EXPECT_THROW(creator.get(), Broken);
    EXPECT_THROW(joiner.get(), Broken);
}

/// A latch of one with a waiter behind a proxy.
class LatchWaiter : public ::testing::Test {
protected:
    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    Latch remote = warm_client(redis, proxy, {.request_timeout = 1s}).latch("import");
    Latch latch = created(redis, 1);
    Background<void> waiter = enqueue(redis, remote);
};

TEST_F(LatchWaiter, IsReleasedWithoutSpinningWhileItsWakeUpsAreRefused) {
    const auto requests = proxy.requests();
    proxy.refuse(Link::wakeups);
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    EXPECT_LT(proxy.requests() - requests, 60 * redis.primaries());
    latch.count_down();
    EXPECT_TRUE(waiter.ends_within(promptly));
    EXPECT_NO_THROW(waiter.get());
}

TEST_F(LatchWaiter, KeepsWaitingAfterAReconnectAndAStrayMessage) {
    proxy.cut();
    ASSERT_TRUE(eventually([&] { return proxy.open_connections(Link::wakeups) > 0; }));
    EXPECT_FALSE(waiter.ends_within(a_while));
    redis.send_stray_messages();
    EXPECT_FALSE(waiter.ends_within(a_while));
    latch.count_down();
    EXPECT_NO_THROW(waiter.get());
}

TEST_F(LatchWaiter, IsReleasedByAnOpeningThatItMissedThoughTheLatchIsArmedAgain) {
    proxy.refuse();
    latch.count_down();
    latch.try_set_count(1);
    proxy.heal();
    EXPECT_NO_THROW(waiter.get());
}

TEST_F(LatchWaiter, IsBrokenByACancelThatItMissedThoughTheNextArmingOpened) {
    proxy.refuse();
    latch.cancel();
    latch.try_set_count(1);
    latch.count_down();
    proxy.heal();
    EXPECT_THROW(waiter.get(), Broken);
}

TEST_F(LatchWaiter, IsNotReleasedByANewLatchOfTheSameName) {
    EXPECT_EQ(remote.count(), 1); // replies come in order, so the waiter has seen this latch
    proxy.refuse();
    redis.delete_objects();
    latch.count_down();
    proxy.heal();
    EXPECT_THROW(waiter.get(), Broken);
}

TEST_F(LatchWaiter, RidesOutAnOutageInWhichATimedWaitIsUnavailable) {
    proxy.refuse();
    EXPECT_FAILS(remote.wait_for(a_while), Unavailable);
    EXPECT_FAILS(remote.try_wait(), Unavailable);
    EXPECT_FALSE(waiter.ends_within(a_while));
    latch.count_down();
    proxy.heal();
    EXPECT_NO_THROW(waiter.get());
}

} // namespace
} // namespace latchkey::test
