// More holders and waiters than the server deals with in one script call.

#include "async/fixture.hpp"

#include <algorithm>
#include <set>
#include <thread>
#include <vector>

namespace latchkey::test {
namespace {

constexpr std::size_t throng_size = 700;

class Throng : public WithClient {
protected:
    /// Each of them has its own record on the server.
    static constexpr HoldOptions fair{.lease = lasting.lease, .fair = true};

    template <class Start>
    static std::vector<Started<Lease>> start_all(Start start) {
        std::vector<Started<Lease>> waits;
        std::generate_n(std::back_inserter(waits), throng_size, [&] { return Started{start()}; });
        return waits;
    }

    static std::vector<Lease> leases_of(std::vector<Started<Lease>> waits) {
        std::vector<Lease> leases;
        std::ranges::transform(waits, std::back_inserter(leases), &Started<Lease>::get);
        return leases;
    }

    [[nodiscard]] bool all_are_queued(std::string_view name) const {
        return eventually([&] {
            const auto info = other.describe(name, Detail::summary);
            return info && std::cmp_equal(info->waiter_count, throng_size);
        });
    }
};

TEST_F(Throng, IsAdmittedListedAndRevokedWhole) {
    const auto mutex = other.shared_mutex("orders", lasting);
    Lease writer = mutex.acquire();
    const auto reader = client.shared_mutex("orders", {.lease = 9s, .fair = true}).shared_side();
    auto waits = start_all([&] { return reader.async_acquire(); });
    ASSERT_TRUE(all_are_queued("orders"));
    writer.release();

    const auto leases = leases_of(std::move(waits));
    std::set<std::uint64_t> granted;
    std::set<std::uint64_t> listed;
    std::ranges::transform(leases, std::inserter(granted, granted.end()), &Lease::token);
    std::ranges::transform(mutex.holders(), std::inserter(listed, listed.end()), &Holder::token);
    EXPECT_EQ(granted.size(), throng_size);
    EXPECT_EQ(listed, granted);

    EXPECT_TRUE(mutex.force_unlock());
    const Lease next = Started{mutex.async_acquire()}.get();
    EXPECT_TRUE(std::ranges::none_of(leases, &Lease::valid));
    EXPECT_TRUE(next.valid());
}

TEST_F(Throng, FreesAllItsPermitsWhenItExpiresAndNoneOfTheLiving) {
    constexpr std::int64_t size = throng_size + 2;
    const auto living = other.semaphore("pool", size, lasting);
    const Lease first = living.acquire();
    const auto dying = client.semaphore("pool", size, {.lease = 2s, .renew = false});
    const auto leases = leases_of(start_all([&] { return dying.async_acquire(); }));
    const Lease last = living.acquire();

    const Lease all = Started{living.async_acquire(throng_size)}.get();
    EXPECT_TRUE(std::ranges::none_of(leases, &Lease::valid));
    EXPECT_EQ(living.available(), 0);
    EXPECT_EQ(living.holders().size(), 3);
}

TEST_F(Throng, IsNotCountedOnceItHasExpiredThoughNobodyHasSweptIt) {
    constexpr std::int64_t size = throng_size + 1;
    constexpr HoldOptions brief{.lease = 2s, .renew = false};
    const auto living = other.semaphore("pool", size, lasting);
    const Lease kept = living.acquire();
    Proxy& proxy = redis.add_proxy();
    const auto dying = redis.client(proxy).semaphore("pool", size, brief);
    const auto leases = leases_of(start_all([&] { return dying.async_acquire(); }));
    proxy.refuse();
    std::this_thread::sleep_for(brief.lease.value() + a_moment);
    EXPECT_EQ(living.available(), throng_size);
    proxy.heal();
}

TEST_F(Throng, IsRefusedWholeWhenTheSemaphoreShrinksBelowWhatItAsksFor) {
    const auto pool = other.semaphore("pool", 2, lasting);
    const Lease held = pool.acquire();
    auto waits = start_all([&] { return client.semaphore("pool", 2, fair).async_acquire(2); });
    ASSERT_TRUE(all_are_queued("pool"));
    pool.set_permits(1);
    for (auto& wait : waits) {
        EXPECT_FAILS(wait.get(), Misconfigured);
    }
}

} // namespace
} // namespace latchkey::test
