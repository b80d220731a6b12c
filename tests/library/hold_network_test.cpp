#include "library/fixture.hpp"

namespace latchkey::test {
namespace {

TEST_P(Hold, SurvivesAShortCutAndLastsAgainAfterALongOne) {
    constexpr auto length = 3 * short_lease / 2;
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(redis.client(proxy), {.lease = length});
    auto lease = remote.acquire();

    proxy.refuse();
    EXPECT_FALSE(lock.try_acquire_for(length / 4));
    proxy.heal();
    EXPECT_TRUE(throughout(length, [&] { return lease.valid(); }));

    proxy.refuse();
    EXPECT_FALSE(throughout(2 * length, [&] { return lease.valid(); }));
    std::this_thread::sleep_for(length);
    proxy.heal();
    const auto again = remote.acquire();
    EXPECT_FALSE(lock.try_acquire_for(3 * length));
    EXPECT_TRUE(again.valid());
    EXPECT_FALSE(lease.valid());
}

TEST_P(Hold, SurvivesACutThatSpansARenewal) {
    constexpr auto length = 3 * short_lease;
    auto& proxy = redis.add_proxy();
    const auto lease = lock_of(redis.client(proxy), {.lease = length}).acquire();
    proxy.refuse();
    ASSERT_TRUE(eventually([&] { return lease.remaining() < length / 2; }));
    proxy.heal();
    EXPECT_TRUE(eventually([&] { return lease.remaining() > length / 2; }, length));
}

TEST_P(Hold, IsLostBeforeTheNextGrantWhenItsTrafficIsSwallowed) {
    auto& proxy = redis.add_proxy();
    const auto cut_off = lock_of(redis.client(proxy), wide_margin).acquire();
    proxy.swallow();
    const auto successor = lock.acquire();
    EXPECT_TRUE(cut_off.stop_token().stop_requested());
    EXPECT_FALSE(cut_off.valid());
    proxy.heal();
    EXPECT_TRUE(throughout(a_while, [&] { return !cut_off.valid(); }));
    EXPECT_TRUE(lock.is_held_by(successor));
}

TEST_P(Hold, IsLostBeforeTheNextGrantWhenOnlyItsRepliesAreDropped) {
    auto& proxy = redis.add_proxy();
    const auto cut_off = lock_of(redis.client(proxy), brief).acquire();
    proxy.drop_replies();
    const auto successor = lock.acquire();
    EXPECT_TRUE(cut_off.stop_token().stop_requested());
    EXPECT_FALSE(cut_off.valid());
}

TEST_P(Hold, CountsItsTimeFromWhenTheRequestWasSent) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    proxy.delay_replies(short_lease);
    const auto lease = remote.acquire();
    EXPECT_LE(lease.remaining(), long_lease - short_lease);
    proxy.heal();
}

TEST_P(Hold, IsValidAfterAWaitOfThreeLeases) {
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, new_contender(brief));
    EXPECT_FALSE(waiter.ends_within(3 * short_lease));
    lease.release();
    const auto granted = waiter.get();
    EXPECT_TRUE(throughout(short_lease, [&] { return granted.valid(); }));
    EXPECT_TRUE(lock.is_held_by(granted));
}

TEST_P(Hold, NeverReturnsAHandOverThatArrivedALeaseLate) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy), brief);
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, remote);
    proxy.delay_replies(3 * short_lease / 2);
    lease.release();
    EXPECT_FALSE(waiter.ends_within(2 * short_lease));
    proxy.heal();
    const auto granted = waiter.get();
    EXPECT_TRUE(granted.valid());
    EXPECT_TRUE(lock.is_held_by(granted));
}

TEST_P(Hold, NeverReturnsAFreeLockWhoseReplyArrivedALeaseLate) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy), brief);
    proxy.delay_replies(3 * short_lease / 2);
    auto waiter = start_acquire(remote);
    ASSERT_TRUE(eventually([&] { return !lock.is_free(); }));
    auto successor = lock.acquire();
    proxy.heal();
    EXPECT_FALSE(waiter.ends_within(short_lease));
    successor.release();
    EXPECT_TRUE(waiter.get().valid());
}

TEST_P(Hold, ReachesAWaiterWhoseWakeUpsAreRefusedWithoutSpinning) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, remote);
    const auto requests = proxy.requests();
    proxy.refuse(Link::wakeups);
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    EXPECT_LT(proxy.requests() - requests, 60 * redis.primaries());
    lease.release();
    EXPECT_TRUE(waiter.ends_within(promptly));
    EXPECT_TRUE(waiter.get().valid());
}

TEST_P(Hold, ReachesAWaiterWhoseWakeUpWasSwallowed) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, remote);
    proxy.swallow(Link::wakeups);
    lease.release();
    EXPECT_TRUE(waiter.ends_within(promptly));
    EXPECT_TRUE(waiter.get().valid());
}

TEST_P(Hold, IsNeitherGrantedNorLostByAReconnectOrAStrayMessage) {
    auto& proxy = redis.add_proxy();
    auto lease = lock_of(redis.client(proxy)).acquire();
    auto waiter = enqueue(redis, lock_of(redis.client(proxy)));
    proxy.cut();
    ASSERT_TRUE(eventually([&] {
        return proxy.open_connections(Link::wakeups) == 2 && redis.listening_clients() == 2;
    }));
    redis.send_stray_messages();
    EXPECT_FALSE(waiter.ends_within(a_while));
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(waiter.get().valid());
}

TEST_P(Hold, KeepsAWaiterWaitingThroughAnOutageLongerThanItsLease) {
    auto& proxy = redis.add_proxy();
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, lock_of(redis.client(proxy, {.request_timeout = 1s}), brief));
    proxy.refuse();
    lease.release();
    EXPECT_FALSE(waiter.ends_within(2 * short_lease));
    proxy.heal();
    const auto granted = waiter.get();
    EXPECT_TRUE(lock.is_held_by(granted));
}

TEST_P(Hold, KeepsAWaiterWaitingThroughARestart) {
    const auto lease = new_contender(brief).acquire();
    auto waiter = enqueue(redis, lock);
    redis.stop();
    EXPECT_FALSE(waiter.ends_within(short_lease));
    redis.start();
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST_P(Hold, IsUnavailableAndNotBusyWhenItsTimeEndsInAnOutage) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy, {.request_timeout = 1s}));
    const auto lease = lock.acquire();
    auto waiter = redis.once_queued([&] {
        return Background<bool>{
            [&](const std::stop_token&) { return remote.try_acquire_for(2s).has_value(); }};
    });
    proxy.swallow();
    EXPECT_FAILS(waiter.get(), Unavailable);
    proxy.refuse();
    EXPECT_FAILS(remote.try_acquire_for(a_while), Unavailable);
    EXPECT_FAILS(remote.try_acquire(), Unavailable);
    proxy.heal();
}

TEST_P(Hold, LetsAWaitBeStoppedInAnOutage) {
    auto& proxy = redis.add_proxy();
    const auto remote = lock_of(warm_client(redis, proxy));
    proxy.swallow();
    auto waiter = start_acquire(remote);
    ASSERT_TRUE(eventually([&] { return proxy.discarded_bytes() > 0; }));
    waiter.stop();
    EXPECT_TRUE(waiter.ends_within(promptly));
    EXPECT_FAILS(waiter.get(), Stopped);
    proxy.heal();
}

TEST_P(Hold, LetsItsScopeEndByAnExceptionWithTheServerDown) {
    const auto contender = lock_of(redis.client({.request_timeout = 1s}));
    const auto work = [&] {
        const auto lease = contender.acquire();
        redis.stop();
        throw std::domain_error{"the first exception"};
    };
    const Stopwatch watch;
    EXPECT_THROW(work(), std::domain_error);
    EXPECT_LT(watch.elapsed(), promptly);
}

TEST_P(Hold, IsReleasedWhenTheServerIsBackIfItWasAwayAtTheTime) {
    auto& proxy = redis.add_proxy();
    const auto client = redis.client(proxy, {.request_timeout = 1s});
    auto awaited = lock_of(client).acquire();
    auto dropped = lock_of(client, lasting, "another").acquire();
    proxy.refuse();
    dropped = {};
    EXPECT_TRUE(awaited.release());
    proxy.heal();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST_P(Hold, DoesNotStarveAWaiterWhoseWakeUpsAreRefused) {
    auto& proxy = redis.add_proxy();
    proxy.refuse(Link::wakeups);
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, lock_of(redis.client(proxy)));
    const Background<void> rivals{[&](const std::stop_token& stop) {
        in_parallel(3, [&](int) {
            for (const auto rival = new_contender(); !stop.stop_requested();) {
                const auto turn = rival.try_acquire_for(a_recheck);
                std::this_thread::sleep_for(10ms);
            }
        });
    }};
    EXPECT_FALSE(waiter.ends_within(a_while));
    lease.release();
    EXPECT_TRUE(waiter.ends_within(2 * promptly));
}

} // namespace
} // namespace latchkey::test
