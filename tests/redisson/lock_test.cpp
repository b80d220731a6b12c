#include "redisson/fixture.hpp"
#include "support/forked.hpp"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace latchkey::test {
namespace {

using RLock = TwoSides;

TEST_F(RLock, DoesNotWaitBehindAnotherNameThatHasTheSameChannel) {
    const auto held = other.lock("a", lasting).acquire();
    auto waiter = start_acquire(one.lock("a"));
    EXPECT_FALSE(waiter.ends_within(2 * a_moment));
    EXPECT_TRUE(start_acquire(one.lock("{a}")).ends_within(patience));
}

TEST_F(RLock, ExcludesOthersAndSaysWhoHoldsIt) {
    Lease lease = one.lock("x").acquire();
    EXPECT_FALSE(one.lock("x").try_acquire());
    EXPECT_FALSE(other.lock("x").try_acquire_for(20ms));
    const auto holders = other.lock("x").holders();
    ASSERT_EQ(holders.size(), 1);
    EXPECT_EQ(holders[0].pid, getpid());
    EXPECT_EQ(holders[0].token, lease.token());
    EXPECT_TRUE(lease.release());
    EXPECT_FALSE(other.lock("x").is_locked());
    EXPECT_GT(other.lock("x").acquire().token(), lease.token());
}

TEST_F(RLock, ReentersUnderTheStdGuardsAndGuardedAndIsNotTheNativeMutex) {
    const Client client = redis.client();
    RedissonLock lock = client.redisson().lock("x");
    const auto inner =
        guarded(client.redisson().lock("x"), 0s, [](const Lease& lease) { return lease.token(); });
    {
        const std::scoped_lock hold{lock};
        EXPECT_EQ(inner(), lock.current_lease().token());
        EXPECT_FALSE(guarded(other.lock("x"), 0s, [] {})());
        EXPECT_FALSE(client.mutex("x").held_by_this_thread());
        EXPECT_TRUE(client.mutex("x").try_acquire());
    }
    EXPECT_FALSE(lock.is_locked());
}

TEST_F(RLock, LosesNoUpdateAmongThreadsOfSeveralClients) {
    std::atomic<int> counter = 0;
    in_parallel(6, [&](int thread) {
        RedissonLock lock = (thread % 2 == 0 ? one : other).lock("x", lasting);
        for (int round = 0; round < 20; ++round) {
            const std::scoped_lock hold{lock};
            const int seen = counter;
            std::this_thread::yield();
            counter = seen + 1;
        }
    });
    EXPECT_EQ(counter, 120);
}

TEST_F(RLock, WakesAWaiterByItsRelease) {
    Lease lease;
    EXPECT_TRUE(is_woken([&] { lease = one.lock("x", lasting).acquire(); },
                         [&](const auto& stop) { other.lock("x").acquire(stop).release(); },
                         [&] { lease = {}; }));
}

TEST_F(RLock, ServesOneClientsWaitersInOrderAndOnlyTheFirstAsks) {
    Proxy& proxy = redis.add_proxy();
    const RedissonLock lock = redis.client(proxy).redisson().lock("x", lasting);
    Lease lease = one.lock("x", lasting).acquire();
    std::vector<int> order;
    std::atomic<int> served = 0;
    for (int place = 0; place < 50; ++place) {
        lock.async_acquire().start([&, place](const Result<Lease>&) {
            order.push_back(place);
            ++served;
        });
    }
    EXPECT_TRUE(throughout(a_moment, [&] { return served == 0; }));
    EXPECT_LT(proxy.script_requests(), 20);
    lease.release();
    ASSERT_TRUE(eventually([&] { return served == 50; }));
    EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST_F(RLock, IsNotKeptFromAWaiterByAThreadThatLocksInALoop) {
    std::atomic<int> holds = 0;
    const Background<void> greedy{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            const Lease lease = one.lock("x", lasting).acquire(stop);
            ++holds;
            std::this_thread::sleep_for(5ms);
        }
    }};
    const RedissonLock lock = other.lock("x");
    for (int round = 0; round < 10; ++round) {
        const int before = holds;
        ASSERT_TRUE(eventually([&] { return holds > before; }));
        ASSERT_TRUE(lock.try_acquire_for(patience));
    }
    EXPECT_LT(holds, 200);
}

TEST_F(RLock, RenewsThroughACutLinkUnlessItsLeaseIsFixed) {
    Proxy& proxy = redis.add_proxy();
    const Redisson remote = redis.client(proxy).redisson();
    Lease renewing = remote.lock("x", brief).acquire();
    const Lease fixed = remote.lock("y", {.lease = 1200ms, .renew = false}).acquire();
    proxy.cut();
    const Lease next = other.lock("y").acquire();
    EXPECT_FALSE(fixed.valid());
    EXPECT_FALSE(other.lock("x").try_acquire());
    EXPECT_TRUE(renewing.release());
}

TEST_F(RLock, IsLostBeforeTheNextGrantWhenItsTrafficIsSwallowed) {
    Proxy& proxy = redis.add_proxy();
    Lease lease = redis.client(proxy).redisson().lock("x", {.lease = 400ms}).acquire();
    const std::stop_token lost = lease.stop_token();
    proxy.swallow();
    Lease next = other.lock("x", lasting).acquire();
    EXPECT_FALSE(lease.valid());
    EXPECT_TRUE(eventually([&] { return lost.stop_requested(); }));
    proxy.heal();
    EXPECT_FALSE(lease.release());
    EXPECT_TRUE(throughout(a_moment, [&] { return other.lock("x").is_locked(); }));
    EXPECT_TRUE(next.release());
}

TEST_F(RLock, TellsItsHolderOfAForcedUnlockLongBeforeARenewal) {
    const Lease lease = one.lock("x", lasting).acquire();
    const std::stop_token lost = lease.stop_token();
    EXPECT_TRUE(other.lock("x").force_unlock());
    EXPECT_TRUE(eventually([&] { return lost.stop_requested(); }));
    EXPECT_FALSE(other.lock("x").force_unlock());
}

TEST_F(RLock, GoesToAWaiterWhenItsHolderIsKilled) {
    std::optional<Forked> holder{std::in_place, [&] {
                                     const Lease lease = one.lock("x", brief).acquire();
                                     pause();
                                 }};
    ASSERT_TRUE(eventually([&] { return other.lock("x").is_locked(); }));
    auto waiter = start_acquire(other.lock("x"));
    holder.reset();
    EXPECT_TRUE(waiter.get().valid());
}

TEST_F(RLock, IsFoundFreeByAWaiterWhoseWakeUpsAreLost) {
    Proxy& proxy = redis.add_proxy();
    Lease lease = one.lock("x", lasting).acquire();
    auto waiter = start_acquire(redis.client(proxy).redisson().lock("x"));
    ASSERT_TRUE(eventually([&] { return proxy.open_connections(Link::wakeups) > 0; }));
    proxy.swallow(Link::wakeups);
    lease.release();
    EXPECT_TRUE(waiter.get().valid());
}

TEST_F(RLock, IsTakenAndReleasedOnceWhenTheReplyIsLost) {
    const auto is_locked = [&] { return other.lock("x").is_locked(); };
    losing_a_reply([](const Redisson& remote,
                      const auto&) { EXPECT_TRUE(remote.lock("x", lasting).acquire().release()); },
                   is_locked);
    EXPECT_FALSE(is_locked());

    const Lease forced = one.lock("x", lasting).acquire();
    Lease next;
    losing_a_reply(
        [](const Redisson& remote, const auto&) { EXPECT_TRUE(remote.lock("x").force_unlock()); },
        std::not_fn(is_locked), [&](auto&) { next = other.lock("x", lasting).acquire(); });
    EXPECT_TRUE(next.release());
}

TEST_F(RLock, IsGivenBackWhenItsWaiterStopsBeforeTheReply) {
    losing_a_reply(
        [](const Redisson& remote, const auto& stop) {
            EXPECT_FAILS(remote.lock("x", lasting).acquire(stop), Stopped);
        },
        [&] { return other.lock("x").is_locked(); },
        [](auto& caller) {
            caller.stop();
            EXPECT_TRUE(caller.ends_within(patience));
        });
    EXPECT_TRUE(eventually([&] { return !other.lock("x").is_locked(); }));
}

TEST_F(RLock, TakesAnyBytesAsANameAndRefusesBadInput) {
    using namespace std::string_literals;
    for (const std::string& name :
         {"a b\n\0\"\xff"s, "{tag}name"s, "주문"s, std::string(1024, 'n')}) {
        const Lease lease = one.lock(name).acquire();
        EXPECT_TRUE(other.lock(name).is_locked());
    }
    EXPECT_FAILS(one.lock(""), std::invalid_argument);
    EXPECT_FAILS(one.lock("latchkey:ledger"), std::invalid_argument);
    EXPECT_FAILS(one.lock("x", {.fair = true}), std::invalid_argument);
    EXPECT_FAILS(one.lock("x", {.lease = 0s}), std::invalid_argument);
    one.semaphore("x").release();
    EXPECT_TRUE(mentions(message_of<Misconfigured>([&] { return one.lock("x").acquire(); }),
                         "holds a string"));
    EXPECT_FAILS(one.lock("x").force_unlock(), Misconfigured);
    EXPECT_EQ(one.semaphore("x").available(), 1);
}

} // namespace
} // namespace latchkey::test
