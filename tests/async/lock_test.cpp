#include "async/fixture.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace latchkey::test {
namespace {

/// Anything that admits one holder at a time.
struct AnyLock {
    template <class Handle>
    AnyLock(const Handle& handle) // NOLINT(*-explicit-*)
        : acquire{[handle] { return handle.async_acquire(); }},
          try_for{[handle](Duration timeout) { return handle.async_try_acquire_for(timeout); }} {}

    std::function<Operation<Lease>()> acquire;
    std::function<Operation<std::optional<Lease>>(Duration)> try_for;
};

class AsyncLock : public WithClient, public ::testing::WithParamInterface<std::string> {
protected:
    static AnyLock lock_of(const Client& owner) {
        if (GetParam() == "Semaphore") {
            return owner.semaphore("orders", 1, lasting);
        }
        if (GetParam() == "MultiLock") {
            return owner.multi_lock({"orders", "stock"}, lasting);
        }
        if (GetParam() == "RedissonLock") {
            return owner.redisson().lock("orders", lasting);
        }
        return owner.mutex("orders", lasting);
    }

    AnyLock lock = lock_of(client);
    AnyLock rival = lock_of(other);
};

INSTANTIATE_TEST_SUITE_P(, AsyncLock,
                         ::testing::Values("Mutex", "Semaphore", "MultiLock", "RedissonLock"),
                         [](const auto& kind) { return kind.param; });

TEST_P(AsyncLock, IsGrantedWithAHigherTokenOnceTheHolderReleases) {
    Lease held = Started{rival.acquire()}.get();
    Started waiter{lock.acquire()};
    EXPECT_FALSE(Started{lock.try_for(0s)}.get());
    EXPECT_FALSE(Started{lock.try_for(a_moment)}.get());
    EXPECT_FALSE(waiter.ends_within(0s));

    EXPECT_TRUE(held.release());
    const Lease lease = waiter.get();
    EXPECT_TRUE(lease.valid());
    EXPECT_GT(lease.token(), held.token());
}

TEST_P(AsyncLock, ExcludesTwoTasksOfOneThreadAndIsReleasedOnAnother) {
    Lease first = Started{lock.acquire()}.get();
    Started second{lock.acquire()};
    EXPECT_FALSE(second.ends_within(a_moment));
    std::jthread{[&] { EXPECT_TRUE(first.release()); }}.join();
    EXPECT_TRUE(second.get().valid());
}

TEST_P(AsyncLock, GivesUpItsPlaceWhenStopped) {
    Lease held = Started{rival.acquire()}.get();
    Started waiter{lock.acquire()};
    EXPECT_FALSE(waiter.ends_within(a_moment));
    waiter.stop();
    EXPECT_FAILS(waiter.get(), Stopped);
    held.release();
    EXPECT_TRUE(Started{rival.acquire()}.get().valid());
}

TEST_P(AsyncLock, LeavesNothingHeldWhenThousandsAreCancelledAroundTheirGrants) {
    constexpr int rounds = 125;
    constexpr int at_once = 8;
    std::atomic<int> stopped = 0;
    std::atomic<int> ended = 0;
    const auto drop_unread = [&](const Result<Lease>& result) {
        stopped += result.error() ? 1 : 0;
        ++ended;
    };
    for (int round = 0; round < rounds; ++round) {
        std::array<std::stop_source, at_once> stops;
        for (const std::stop_source& stop : stops) {
            lock.acquire().start(drop_unread, stop.get_token());
            rival.acquire().start(drop_unread, stop.get_token());
        }
        // Sweeps the instants from before the requests are sent until after their grants.
        std::this_thread::sleep_for(std::chrono::microseconds{round * 137 % 2500});
        for (const std::stop_source& stop : stops) {
            stop.request_stop();
        }
    }
    ASSERT_TRUE(eventually([&] { return ended == 2 * at_once * rounds; }));
    EXPECT_GT(stopped, 0);
    EXPECT_TRUE(Started{lock_of(redis.client()).acquire()}.get().release());
    EXPECT_TRUE(leaves_nothing());
}

TEST_P(AsyncLock, GivesBackAGrantThatIsOnItsWayWhenItIsStopped) {
    Proxy& proxy = redis.add_proxy();
    const AnyLock remote = lock_of(redis.client(proxy));
    Started{remote.acquire()}.get().release();
    ASSERT_TRUE(leaves_nothing());

    proxy.drop_replies();
    auto waiter = redis.once_queued([&] { return Started{remote.acquire()}; });
    waiter.stop();
    EXPECT_FAILS(waiter.get(), Stopped);
    proxy.heal();
    EXPECT_TRUE(Started{rival.acquire()}.get().valid());
}

} // namespace
} // namespace latchkey::test
