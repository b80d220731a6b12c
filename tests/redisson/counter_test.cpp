#include "redisson/fixture.hpp"

#include <atomic>

namespace latchkey::test {
namespace {

using RSemaphore = TwoSides;
using RCountDownLatch = TwoSides;

TEST_F(RSemaphore, IsAPlainCounterThatAnyoneMayChange) {
    const RedissonSemaphore ours = one.semaphore("x");
    const RedissonSemaphore theirs = other.semaphore("x");
    EXPECT_FALSE(ours.try_acquire());
    EXPECT_EQ(ours.drain_permits(), 0);
    EXPECT_TRUE(ours.try_set_permits(3));
    EXPECT_FALSE(theirs.try_set_permits(9));
    ours.acquire(2);
    EXPECT_FALSE(theirs.try_acquire_for(20ms, 2));
    theirs.release(5);
    EXPECT_EQ(ours.drain_permits(), 6);
    ours.add_permits(-2);
    EXPECT_TRUE(ours.try_acquire(0));
    EXPECT_FAILS(ours.release(-1), std::invalid_argument);
    EXPECT_FAILS(ours.try_acquire(-1), std::invalid_argument);
    EXPECT_EQ(theirs.available(), -2);
    EXPECT_TRUE(ours.remove());
    EXPECT_TRUE(ours.try_set_permits(1, 50ms));
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST_F(RSemaphore, WakesAWaiterByARelease) {
    EXPECT_TRUE(is_woken([] {}, [&](const auto& stop) { other.semaphore("x").acquire(stop); },
                         [&] { one.semaphore("x").release(); }));
}

TEST_F(RSemaphore, ServesAsManyWaitersAsItHasPermitsAndSmallOnesPastALargeOne) {
    const RedissonSemaphore semaphore = one.semaphore("x");
    Background<void> large{[&](const auto& stop) { semaphore.acquire(100, stop); }};
    EXPECT_FALSE(large.ends_within(a_moment));
    std::atomic<int> served = 0;
    for (int count = 0; count < 30; ++count) {
        semaphore.async_acquire(2).start([&](const Result<void>&) { ++served; });
    }
    other.semaphore("x").release(41);
    EXPECT_TRUE(eventually([&] { return served == 20; }));
    EXPECT_EQ(semaphore.available(), 1);
    other.semaphore("x").release(119);
    large.get();
    EXPECT_TRUE(eventually([&] { return served == 30; }));
    EXPECT_EQ(semaphore.available(), 0);
}

TEST_F(RSemaphore, CountsEachCallOnceWhenItsReplyIsLost) {
    const auto expect_once = [&](std::int64_t left, const auto& call) {
        const auto is_left = [&] { return one.semaphore("x").available() == left; };
        losing_a_reply([&](const Redisson& remote, const auto&) { call(remote.semaphore("x")); },
                       is_left);
        EXPECT_TRUE(is_left()) << left;
    };
    expect_once(5, [](const auto& semaphore) { EXPECT_TRUE(semaphore.try_set_permits(5)); });
    expect_once(3, [](const auto& semaphore) { semaphore.acquire(2); });
    expect_once(4, [](const auto& semaphore) { semaphore.release(); });
    expect_once(0, [](const auto& semaphore) { EXPECT_EQ(semaphore.drain_permits(), 4); });
}

TEST_F(RSemaphore, CountsAReleaseOnceWhenALateCopyArrives) {
    Proxy& proxy = redis.add_proxy();
    const RedissonSemaphore semaphore = redis.client(proxy).redisson().semaphore("x");
    semaphore.release();
    proxy.strand_next_request();
    semaphore.release();
    semaphore.release();
    proxy.deliver_stranded_request();
    EXPECT_EQ(semaphore.available(), 3);
}

TEST_F(RSemaphore, GetsBackWhatAStoppedWaiterWasGiven) {
    const RedissonSemaphore semaphore = one.semaphore("x");
    semaphore.release(5);
    losing_a_reply(
        [](const Redisson& remote, const auto& stop) {
            EXPECT_FAILS(remote.semaphore("x").acquire(2, stop), Stopped);
        },
        [&] { return semaphore.available() == 3; },
        [](auto& caller) {
            caller.stop();
            EXPECT_TRUE(caller.ends_within(patience));
        });
    EXPECT_TRUE(eventually([&] { return semaphore.available() == 5; }));
    EXPECT_TRUE(throughout(a_moment, [&] { return semaphore.available() == 5; }));
}

TEST_F(RSemaphore, KeepsItsPermitsWhenWaitsAreStoppedAtAnyInstant) {
    one.semaphore("x").release(2);
    in_parallel(4, [&](int thread) {
        const RedissonSemaphore semaphore = (thread % 2 == 0 ? one : other).semaphore("x");
        for (int round = 0; round < 25; ++round) {
            Background<void> waiter{[&](const auto& stop) { semaphore.acquire(stop); }};
            std::this_thread::sleep_for(round * 20us);
            waiter.stop();
            try {
                waiter.get();
            } catch (const Stopped&) {
                continue;
            }
            semaphore.release();
        }
    });
    // Each client's last try is answered by the first look, and given back by the second.
    for (const Redisson& side : {one, other, one, other}) {
        EXPECT_LE(side.semaphore("x").available(), 2);
    }
    EXPECT_EQ(one.semaphore("x").available(), 2);
}

TEST_F(RCountDownLatch, IsOpenWheneverItIsMissing) {
    const RedissonLatch latch = one.latch("x");
    latch.count_down();
    latch.wait();
    EXPECT_TRUE(latch.try_set_count(2));
    EXPECT_FALSE(other.latch("x").try_set_count(5));
    other.latch("x").count_down();
    EXPECT_EQ(latch.count(), 1);
    EXPECT_FALSE(latch.try_wait());
    EXPECT_FALSE(latch.wait_for(20ms));
    latch.count_down();
    EXPECT_TRUE(latch.try_wait());
    EXPECT_EQ(redis.stored_objects(), 0);
    EXPECT_FAILS(latch.try_set_count(0), std::invalid_argument);
}

TEST_F(RCountDownLatch, WakesAWaiterByTheLastCountDown) {
    EXPECT_TRUE(is_woken([&] { one.latch("x").try_set_count(1); },
                         [&](const auto& stop) { other.latch("x").wait(stop); },
                         [&] { one.latch("x").count_down(); }));
}

TEST_F(RCountDownLatch, ReleasesAllWaitersButNoneBeforeItOpens) {
    one.latch("x").try_set_count(2);
    Proxy& proxy = redis.add_proxy();
    const RedissonLatch latch = redis.client(proxy).redisson().latch("x");
    Background<void> stopped{[&](const auto& stop) { latch.wait(stop); }};
    ASSERT_TRUE(eventually([&] { return proxy.open_connections(Link::wakeups) > 0; }));
    std::atomic<int> passed = 0;
    for (int count = 0; count < 300; ++count) {
        latch.async_wait().start([&](const Result<void>&) { ++passed; });
    }
    stopped.stop();
    EXPECT_THROW(stopped.get(), Stopped);
    one.latch("x").count_down();
    proxy.cut();
    EXPECT_TRUE(throughout(a_moment, [&] { return passed == 0; }));
    EXPECT_TRUE(one.latch("x").remove());
    EXPECT_TRUE(eventually([&] { return passed == 300; }));
}

TEST_F(RCountDownLatch, CountsOnceWhenTheReplyIsLost) {
    one.latch("x").try_set_count(3);
    losing_a_reply([](const Redisson& remote, const auto&) { remote.latch("x").count_down(); },
                   [&] { return one.latch("x").count() == 2; });
    EXPECT_EQ(one.latch("x").count(), 2);
}

} // namespace
} // namespace latchkey::test
