#include "library/fixture.hpp"

#include <atomic>
#include <mutex>

namespace latchkey::test {
namespace {

class Locking : public ::testing::Test {
protected:
    Deployment redis;
    Client client = redis.client({.request_timeout = 2s});
    Mutex mutex = client.mutex("orders", {.lease = long_lease});
    Mutex rival = redis.client().mutex("orders", {.lease = long_lease});
};

TEST_F(Locking, WorksWithTheStandardGuards) {
    const auto other = client.mutex("invoices");
    {
        const std::scoped_lock both{mutex, other};
        EXPECT_TRUE(other.held_by_this_thread());
        EXPECT_TRUE(rival.is_locked());
        EXPECT_FALSE(std::unique_lock(rival, std::try_to_lock));
        EXPECT_FALSE(std::unique_lock(rival, 20ms));
        EXPECT_FALSE(std::unique_lock(rival, std::chrono::steady_clock::now() + 20ms));
    }
    EXPECT_FALSE(mutex.is_locked());
    EXPECT_TRUE(std::unique_lock(rival, patience));
}

TEST_F(Locking, ReentersThroughAnyHandleAndNeedsAsManyUnlocks) {
    const auto second_handle = Client{client}.mutex("orders");
    mutex.lock();
    const auto token = mutex.current_lease().token();
    second_handle.lock();
    EXPECT_TRUE(mutex.try_lock());
    EXPECT_TRUE(mutex.try_lock_for(0s));
    EXPECT_EQ(second_handle.current_lease().token(), token);
    for (int level = 0; level < 3; ++level) {
        mutex.unlock();
    }
    EXPECT_TRUE(mutex.held_by_this_thread());
    EXPECT_TRUE(mutex.is_locked());
    second_handle.unlock();
    EXPECT_FALSE(mutex.held_by_this_thread());
    EXPECT_FALSE(mutex.is_locked());
}

TEST_F(Locking, ReentersWithNoRequest) {
    const std::scoped_lock outer{mutex};
    redis.stop();
    const std::scoped_lock inner{mutex};
    EXPECT_TRUE(mutex.held_by_this_thread());
}

TEST_F(Locking, BelongsToOneThreadOfOneClient) {
    const std::scoped_lock hold{mutex};
    EXPECT_FALSE(rival.held_by_this_thread());
    EXPECT_THROW(rival.unlock(), Misuse);
    in_parallel(1, [&](int) {
        EXPECT_FALSE(mutex.held_by_this_thread());
        EXPECT_FALSE(mutex.try_lock());
        EXPECT_FAILS(mutex.current_lease(), Misuse);
        EXPECT_THROW(mutex.unlock(), Misuse);
    });
    EXPECT_TRUE(mutex.is_locked());
}

TEST_F(Locking, OutlivesTheHandleThatLockedIt) {
    client.mutex("invoices").lock();
    EXPECT_TRUE(client.mutex("invoices").held_by_this_thread());
    client.mutex("invoices").unlock();
    EXPECT_FALSE(client.mutex("invoices").is_locked());
}

TEST_F(Locking, RefusesAnUnlockByAThreadThatHoldsNothing) {
    EXPECT_TRUE(mentions(message_of<Misuse>([&] { mutex.unlock(); }), "\"orders\""));
    const auto lease = mutex.acquire();
    EXPECT_THROW(mutex.unlock(), Misuse);
    EXPECT_FALSE(mutex.held_by_this_thread());
    EXPECT_FALSE(mutex.try_lock());
    EXPECT_TRUE(lease.valid());
}

TEST_F(Locking, RefusesAnAcquireThatWouldWaitForItsOwnThread) {
    const std::scoped_lock hold{mutex};
    EXPECT_FAILS(mutex.acquire(), Misuse);
    EXPECT_FALSE(mutex.try_acquire());
    EXPECT_FALSE(mutex.try_acquire_for(20ms));
    EXPECT_TRUE(mutex.held_by_this_thread());
}

TEST_F(Locking, CanBeStopped) {
    const auto lease = rival.acquire();
    Background<void> untimed{[&](const std::stop_token& stop) { mutex.lock(stop); }};
    Background<bool> timed{
        [&](const std::stop_token& stop) { return mutex.try_lock_for(1h, stop); }};
    EXPECT_FALSE(timed.ends_within(a_while));
    untimed.stop();
    timed.stop();
    EXPECT_THROW(untimed.get(), Stopped);
    EXPECT_THROW(timed.get(), Stopped);
}

TEST_F(Locking, UnlocksQuietlyAfterALossButRefusesReentry) {
    const auto hard = client.mutex("orders", {.lease = 500ms, .renew = false});
    hard.lock();
    auto successor = rival.acquire();
    EXPECT_FALSE(hard.held_by_this_thread());
    EXPECT_FALSE(hard.current_lease().valid());
    EXPECT_THROW(hard.lock(), LeaseLost);
    EXPECT_FAILS(hard.try_lock(), LeaseLost);
    EXPECT_NO_THROW(hard.unlock());
    EXPECT_THROW(hard.unlock(), Misuse);
    EXPECT_TRUE(mutex.is_locked());
    EXPECT_TRUE(successor.release());
    EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock));
}

TEST_F(Locking, RunsOutWhenItsThreadEndsWithoutUnlocking) {
    const auto abandoned = client.mutex("orders", {.lease = short_lease});
    in_parallel(1, [&](int) { abandoned.lock(); });
    // The next thread is likely to get the same id.
    in_parallel(1, [&](int) { EXPECT_FALSE(abandoned.held_by_this_thread()); });
    EXPECT_TRUE(rival.try_acquire_for(short_lease + promptly));
}

TEST_F(Locking, LetsAGuardEndByAnExceptionWithTheServerDown) {
    const auto work = [&] {
        const std::scoped_lock hold{mutex};
        redis.stop();
        throw std::domain_error{"the first exception"};
    };
    const Stopwatch watch;
    EXPECT_THROW(work(), std::domain_error);
    EXPECT_LT(watch.elapsed(), promptly);
}

TEST_F(Locking, OrdersPlainMemoryBetweenThreadsAsAStandardMutexDoes) {
    int count = 0;
    in_parallel(8, [&](int) {
        for (int round = 0; round < 50; ++round) {
            const std::scoped_lock hold{mutex};
            const int seen = count;
            std::this_thread::yield();
            count = seen + 1;
        }
    });
    EXPECT_EQ(count, 8 * 50);
}

using ForceUnlock = Locking;

TEST_F(ForceUnlock, IsFalseWhenNobodyHoldsTheLock) {
    EXPECT_FALSE(mutex.force_unlock());
    EXPECT_EQ(redis.stored_objects(), 0);
}

TEST_F(ForceUnlock, AdmitsTheNextWaiterOnceTheHoldersCallbacksHaveReturned) {
    auto lease = mutex.acquire();
    auto waiter = enqueue(redis, Exclusive{"Mutex", redis.client(), "orders", {}});
    std::atomic<bool> cleaning_up = false;
    const std::stop_callback clean_up{lease.stop_token(), [&] {
                                          cleaning_up = true;
                                          EXPECT_TRUE(eventually([&] { return !cleaning_up; }));
                                      }};
    EXPECT_TRUE(rival.force_unlock());
    ASSERT_TRUE(eventually([&] { return cleaning_up.load(); }));
    EXPECT_FALSE(lease.valid());
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    cleaning_up = false;
    EXPECT_GT(waiter.get().token(), lease.token());
    EXPECT_FALSE(lease.release());
}

TEST_F(ForceUnlock, WaitsOutTheLeaseOfAHolderThatCannotBeTold) {
    auto& proxy = redis.add_proxy();
    const auto cut_off = redis.client(proxy).mutex("orders", {.lease = short_lease}).acquire();
    proxy.swallow();
    EXPECT_TRUE(rival.force_unlock());
    const auto successor = rival.acquire();
    EXPECT_FALSE(cut_off.valid());
    proxy.heal();
}

TEST_F(ForceUnlock, ReachesAHolderWithoutWakeUpsAtItsNextRenewal) {
    auto& proxy = redis.add_proxy();
    proxy.refuse(Link::wakeups);
    const auto lease = redis.client(proxy).mutex("orders", {.lease = short_lease}).acquire();
    EXPECT_TRUE(rival.force_unlock());
    EXPECT_TRUE(rival.try_acquire_for(patience));
    EXPECT_TRUE(lease.stop_token().stop_requested());
}

TEST_F(ForceUnlock, AdmitsASiblingThreadWithAHigherToken) {
    const auto lease = mutex.acquire();
    auto sibling = start_acquire(Exclusive{"Mutex", client, "orders", {.lease = long_lease}});
    EXPECT_FALSE(sibling.ends_within(a_while));
    EXPECT_TRUE(mutex.force_unlock());
    const auto successor = sibling.get();
    EXPECT_FALSE(lease.valid());
    EXPECT_TRUE(successor.valid());
    EXPECT_GT(successor.token(), lease.token());
}

} // namespace
} // namespace latchkey::test
