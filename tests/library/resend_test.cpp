// A request takes effect once, whether its reply is lost or its first copy arrives late.

#include "library/fixture.hpp"

#include <atomic>

namespace latchkey::test {
namespace {

TEST_P(Hold, IsTakenOnceWhenTheReplyToItsAcquireIsLost) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    Lease lease;
    losing_the_reply(
        proxy, [&] { lease = remote.try_acquire().value(); }, [&] { return !lock.is_free(); });
    EXPECT_TRUE(lock.is_held_by(lease));
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(lock.try_acquire());
}

TEST_P(Hold, IsReleasedOnceWhenTheReplyToItsReleaseIsLost) {
    auto& proxy = redis.add_proxy();
    auto lease = lock_of(warm_client(redis, proxy)).acquire();
    auto waiter = enqueue(redis, lock);
    losing_the_reply(
        proxy, [&] { EXPECT_TRUE(lease.release()); }, [&] { return waiter.ends_within(0s); });
    const auto successor = waiter.get();
    EXPECT_TRUE(lock.is_held_by(successor));
    EXPECT_FALSE(lease.stop_token().stop_requested());
}

TEST_P(Hold, WasHeldThroughoutWhenTheLostReleaseRemovedItsKey) {
    auto& proxy = redis.add_proxy();
    auto lease = lock_of(warm_client(redis, proxy)).acquire();
    losing_the_reply(proxy, [&] { EXPECT_TRUE(lease.release()); }, [&] { return lock.is_free(); });
}

TEST_P(Hold, IsGivenBackWhenItsCallerGaveUpBeforeTheReply) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy, {.request_timeout = 1s}));
    proxy.drop_replies();
    EXPECT_FAILS(remote.try_acquire(), Unavailable);
    EXPECT_GT(proxy.discarded_bytes(), 0);
    proxy.heal();
    EXPECT_TRUE(lock.try_acquire_for(patience));
}

TEST_P(Hold, IsNotLostNorBroughtBackByARenewalUnderWayAtItsRelease) {
    auto& proxy = redis.add_proxy();
    auto lease = lock_of(warm_client(redis, proxy), {.lease = 2 * short_lease}).acquire();
    const auto requests = proxy.script_requests();
    // Any longer, and on a loaded machine the client would give the connection up.
    proxy.delay_requests(80ms);
    ASSERT_TRUE(eventually([&] { return proxy.script_requests() > requests; }));
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(throughout(2 * short_lease, [&] { return lock.is_free(); }));
    EXPECT_FALSE(lease.stop_token().stop_requested());
}

TEST_P(Hold, IsNotBroughtBackByALateCopyOfItsRenewal) {
    auto& proxy = redis.add_proxy();
    auto lease = lock_of(warm_client(redis, proxy), {.lease = 2 * short_lease}).acquire();
    proxy.strand_next_request();
    ASSERT_TRUE(eventually([&] { return proxy.has_stranded_request(); }));
    EXPECT_TRUE(lease.release());
    proxy.deliver_stranded_request();
    EXPECT_TRUE(lock.is_free());
}

TEST_P(Hold, IsNotTakenAgainByALateCopyOfItsAcquire) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    proxy.strand_next_request();
    EXPECT_TRUE(remote.acquire().release());
    proxy.deliver_stranded_request();
    EXPECT_TRUE(lock.is_free());
}

TEST_P(Hold, IsNotEndedByALateCopyOfAnEarlierRelease) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    auto lease = remote.acquire();
    proxy.strand_next_request();
    EXPECT_TRUE(lease.release());
    lease = remote.acquire();
    proxy.deliver_stranded_request();
    EXPECT_TRUE(lock.is_held_by(lease));
}

class Resend : public ::testing::Test {
protected:
    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    Client remote = warm_client(redis, proxy);
    Client local = redis.client();
};

TEST_F(Resend, OfAnAcquireTakesNoSecondPermit) {
    const auto pool = local.semaphore("pool", 3);
    Lease lease;
    losing_the_reply(
        proxy, [&] { lease = remote.semaphore("pool", 3).acquire(); },
        [&] { return pool.available() < 3; });
    EXPECT_EQ(pool.available(), 2);
    lease.release();
    EXPECT_EQ(pool.available(), 3);
}

TEST_F(Resend, OfAForcedUnlockSparesTheNextHolder) {
    const auto mutex = local.mutex("orders");
    const auto forced = mutex.acquire();
    Lease successor;
    losing_the_reply(
        proxy, [&] { EXPECT_TRUE(remote.mutex("orders").force_unlock()); },
        [&] {
            if (!successor.valid()) {
                successor = mutex.acquire();
            }
            return true;
        });
    EXPECT_TRUE(throughout(a_while, [&] { return successor.valid(); }));
}

TEST_F(Resend, OfACountDownCountsOnce) {
    const auto latch = local.latch("import", 5);
    latch.create();
    losing_the_reply(
        proxy, [&] { remote.latch("import").count_down(); }, [&] { return latch.count() == 4; });
    EXPECT_EQ(latch.count(), 4);
    losing_the_reply(
        proxy, [&] { EXPECT_TRUE(remote.latch("import").count_down_once("shard")); },
        [&] { return latch.count() == 3; });
    EXPECT_EQ(latch.count(), 3);
}

TEST_F(Resend, OfTheLastCountDownDoesNotTouchTheNextArming) {
    const auto latch = local.latch("import");
    latch.try_set_count(1);
    bool armed_again = false;
    losing_the_reply(
        proxy, [&] { remote.latch("import").count_down(); },
        [&] { return armed_again = armed_again || latch.try_set_count(2); });
    EXPECT_EQ(latch.count(), 2);
}

TEST_F(Resend, OfAnArmingStillReportsThatItArmed) {
    losing_the_reply(
        proxy, [&] { EXPECT_TRUE(remote.latch("import").try_set_count(2)); },
        [&] { return local.latch("import").armed_count() == 2; });
}

TEST_F(Resend, OfAnArrivalCountsOnce) {
    const auto barrier = local.barrier("step", 2);
    proxy.drop_replies();
    auto first = start_arrival(remote.barrier("step", 2));
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1 && proxy.discarded_bytes() > 0; }));
    proxy.heal();
    EXPECT_FALSE(first.ends_within(a_recheck));
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
    EXPECT_EQ(first.get(), (Arrival{0, 1}));
}

TEST_F(Resend, OfTheLastArrivalDoesNotJoinTheNextGeneration) {
    auto first = enqueue(redis, local.barrier("step", 2));
    losing_the_reply(
        proxy, [&] { EXPECT_EQ(remote.barrier("step", 2).arrive_and_wait(), (Arrival{0, 0})); },
        [&] { return first.ends_within(0s); });
    EXPECT_EQ(local.barrier("step").waiting(), 0);
}

TEST_F(Resend, OfTheLastArrivalRunsTheActionOnce) {
    std::atomic<int> runs = 0;
    const BarrierOptions options{.action = [&] { ++runs; }};
    auto first = enqueue(redis, local.barrier("step", 2, options));
    losing_the_reply(
        proxy, [&] { remote.barrier("step", 2, options).arrive_and_wait(); },
        [&] { return local.barrier("step").waiting() != 1; });
    EXPECT_EQ(first.get(), (Arrival{0, 1}));
    EXPECT_EQ(runs, 1);
}

TEST_F(Resend, OfAResetDoesNotBreakTheNextGeneration) {
    const auto barrier = local.barrier("step", 2);
    auto broken = enqueue(redis, barrier);
    std::optional<Background<Arrival>> next;
    losing_the_reply(
        proxy, [&] { remote.barrier("step").reset(); },
        [&] {
            if (!next && broken.ends_within(0s)) {
                next = start_arrival(barrier);
            }
            return next && barrier.waiting() == 1;
        });
    EXPECT_EQ(barrier.arrive_and_wait_for(patience), (Arrival{1, 0}));
}

TEST_F(Resend, LeavesNothingForALateCopyOfACountDown) {
    const auto latch = remote.latch("import", 3);
    proxy.strand_next_request();
    latch.count_down();
    latch.count_down();
    proxy.deliver_stranded_request();
    EXPECT_EQ(latch.count(), 1);
}

TEST_F(Resend, LeavesNothingForALateCopyOfAnArrival) {
    const auto barrier = local.barrier("step", 2);
    auto first = enqueue(redis, barrier);
    proxy.strand_next_request();
    remote.barrier("step", 2).arrive_and_wait();
    first.get();
    remote.ping();
    proxy.deliver_stranded_request();
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST_F(Resend, LeavesNothingForALateCopyOfAResize) {
    const auto pool = remote.semaphore("pool");
    proxy.strand_next_request();
    pool.set_permits(9);
    pool.set_permits(2);
    proxy.deliver_stranded_request();
    EXPECT_EQ(pool.available(), 2);
}

TEST_F(Resend, LeavesNothingForALateCopyOfACancel) {
    const auto latch = local.latch("import");
    latch.try_set_count(1);
    proxy.strand_next_request();
    remote.latch("import").cancel();
    EXPECT_TRUE(latch.try_set_count(2));
    proxy.deliver_stranded_request();
    EXPECT_EQ(latch.count(), 2);
}

TEST_F(Resend, LeavesNothingForALateCopyOnceItsClientIsGone) {
    proxy.strand_next_request();
    remote.latch("import", 3).count_down();
    remote = local;
    ASSERT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
    proxy.deliver_stranded_request();
    EXPECT_EQ(local.latch("import").count(), 2);
}

TEST_F(Resend, OfAResizeDoesNotUndoALaterOne) {
    const auto pool = local.semaphore("pool", 1);
    losing_the_reply(
        proxy, [&] { remote.semaphore("pool").set_permits(9); },
        [&] {
            if (pool.available() == 9) {
                pool.set_permits(2);
            }
            return pool.available() == 2;
        });
    EXPECT_EQ(pool.available(), 2);
}

TEST_F(Resend, OfACreateDoesNotUndoALaterCancel) {
    const auto objects = redis.stored_objects();
    const auto barrier = local.barrier("step");
    losing_the_reply(
        proxy, [&] { remote.barrier("step", 1).create(); },
        [&] {
            const bool created = redis.stored_objects() > objects;
            if (created) {
                barrier.cancel();
            }
            return created;
        });
    EXPECT_THROW(barrier.arrive_and_wait(), Broken);
}

} // namespace
} // namespace latchkey::test
