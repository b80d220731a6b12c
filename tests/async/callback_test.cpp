#include "async/fixture.hpp"
#include "support/forked.hpp"

#include <atomic>
#include <future>
#include <thread>

namespace latchkey::test {
namespace {

using AsyncCallback = WithClient;

TEST_F(AsyncCallback, DoesNothingUntilItIsStartedAndCanBeStartedOnlyOnce) {
    auto operation = client.mutex("orders").async_acquire();
    EXPECT_TRUE(throughout(a_moment, [&] { return redis.stored_objects() == 0; }));
    EXPECT_TRUE(Started{std::move(operation)}.get().valid());
    // NOLINTNEXTLINE(bugprone-use-after-move)
    EXPECT_FAILS(Started{std::move(operation)}, std::invalid_argument);
}

TEST_F(AsyncCallback, ThrowsForABadArgumentAndIsGivenTheServersRefusal) {
    const auto pool = client.semaphore("pool", 2);
    EXPECT_FAILS(pool.async_acquire(0), std::invalid_argument);
    const Lease both = Started{pool.async_acquire(2)}.get();
    EXPECT_EQ(pool.available(), 0);
    EXPECT_FAILS(Started{other.semaphore("pool", 3).async_acquire()}.get(), Misconfigured);
}

TEST_F(AsyncCallback, RunsOnAnotherThreadEvenIfItWasStoppedBeforeItStarted) {
    const std::stop_source stop;
    stop.request_stop();
    std::atomic<std::thread::id> thread;
    client.mutex("orders").async_acquire().start(
        [&](Result<Lease> result) {
            EXPECT_FAILS(result.take(), Stopped);
            thread = std::this_thread::get_id();
        },
        stop.get_token());
    ASSERT_TRUE(eventually([&] { return thread.load() != std::thread::id{}; }));
    EXPECT_NE(thread.load(), std::this_thread::get_id());
    EXPECT_EQ(redis.stored_objects(), 0);
}

TEST_F(AsyncCallback, DelaysNoRenewalAndNoLossSignalHoweverLongItTakes) {
    constexpr auto lease = 1s;
    const Lease forced = client.mutex("forced", lasting).acquire();
    const std::stop_token loss = forced.stop_token();
    std::atomic<bool> done = false;
    client.mutex("slow", {.lease = lease}).async_acquire().start([&](Result<Lease> result) {
        const Lease slow = result.take();
        other.mutex("forced").force_unlock();
        EXPECT_TRUE(eventually([&] { return loss.stop_requested(); }));
        EXPECT_TRUE(throughout(lease + a_moment, [&] { return slow.valid(); }));
        done = true;
    });
    EXPECT_TRUE(eventually([&] { return done.load(); }, 2 * patience));
}

TEST_F(AsyncCallback, MayBlockOnItsOwnClientAndStartMore) {
    const auto finished = client.latch("finished", 1);
    const auto mutex = client.mutex("orders");
    mutex.async_acquire().start([=](Result<Lease> first) {
        mutex.async_acquire().start([=](const Result<Lease>&) { finished.count_down(); });
        EXPECT_TRUE(first.take().release());
    });
    EXPECT_TRUE(other.latch("finished", 1).wait_for(patience));
}

TEST_F(AsyncCallback, TakesItsTurnAmongBlockingCallers) {
    const auto mutex = client.mutex("orders", {.lease = 5min, .fair = true});
    Lease held = mutex.acquire();
    Started first{mutex.async_acquire()};
    ASSERT_TRUE(mutex.is_locked()); // requests are answered in order
    auto second = redis.once_queued(
        [&] { return std::async(std::launch::async, [&] { return mutex.acquire().token(); }); });
    Started third{mutex.async_acquire()};
    held.release();
    const auto first_token = first.get().token();
    const auto third_token = third.get().token();
    const auto second_token = second.get();
    EXPECT_LT(first_token, second_token);
    EXPECT_LT(second_token, third_token);
}

TEST_F(AsyncCallback, KeepsItsClientAliveAndThenLeavesNoThreadOrConnection) {
    Proxy& proxy = redis.add_proxy();
    Lease held = other.mutex("orders", lasting).acquire();
    const auto threads = thread_count();
    Started waiter{redis.client(proxy).mutex("orders", lasting).async_acquire()};
    Started stopped{redis.client(proxy).mutex("orders", lasting).async_acquire()};
    ASSERT_TRUE(eventually([&] { return proxy.open_connections(Link::wakeups) == 2; }));
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);
    held.release();
    EXPECT_TRUE(waiter.get().valid());

    EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
    EXPECT_TRUE(eventually([&] { return thread_count() <= threads; }));
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(AsyncCallback, RidesOutAnOutageUnlessItsTimeEnds) {
    Proxy& proxy = redis.add_proxy();
    const auto mutex = redis.client(proxy).mutex("orders", lasting);
    Lease held = other.mutex("orders", lasting).acquire();
    Started patient{mutex.async_acquire()};
    ASSERT_TRUE(mutex.is_locked());
    proxy.refuse();
    held.release();
    EXPECT_FAILS(Started{mutex.async_try_acquire_for(a_moment)}.get(), Unavailable);
    proxy.heal();
    EXPECT_TRUE(patient.get().valid());
}

TEST_F(AsyncCallback, StaysWithTheParentOfAForkWhileTheChildStartsItsOwn) {
    const auto mutex = client.mutex("orders", lasting);
    Lease held = mutex.acquire();
    Started waiter{mutex.async_acquire()};
    Forked child{[&] {
        waiter.stop();
        EXPECT_FALSE(Started{mutex.async_try_acquire_for(0s)}.get());
        EXPECT_TRUE(Started{client.mutex("child's").async_acquire()}.get().release());
        EXPECT_FALSE(waiter.ends_within(0s));
    }};
    EXPECT_TRUE(child.passed());
    held.release();
    EXPECT_TRUE(waiter.get().valid());
}

} // namespace
} // namespace latchkey::test
