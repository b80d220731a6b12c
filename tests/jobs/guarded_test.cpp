#include "jobs/fixture.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/guarded.hpp>

#include <future>
#include <memory>

namespace latchkey::test {
namespace {

using Guarding = JobTest;

int twice(int number) {
    return 2 * number;
}

TEST_F(Guarding, RunsTheBodyUnderTheLockAndReturnsItsResult) {
    const Mutex mutex = client.mutex("sync");
    const auto sync = guarded(mutex, 3s, [&](std::unique_ptr<int> rows, int& seen) {
        EXPECT_TRUE(mutex.is_locked());
        seen = *rows;
        return rows;
    });
    int seen = 0;
    EXPECT_EQ(*sync(std::make_unique<int>(7), seen).value(), 7);
    EXPECT_EQ(seen, 7);
    EXPECT_FALSE(mutex.is_locked());
}

TEST_F(Guarding, TakesFunctionsMembersAndMutableLambdas) {
    struct Table {
        [[nodiscard]] std::uint64_t write(const Lease& lease) const { return lease.token() + rows; }
        unsigned rows = 0;
    };
    const Mutex mutex = client.mutex("sync");
    EXPECT_EQ(guarded(mutex, 3s, twice)(21), 42);
    EXPECT_GT(guarded(mutex, 3s, &Table::write)(Table{}), 0U);
    auto count = guarded(mutex, 3s, [calls = 0]() mutable { return ++calls; });
    EXPECT_EQ(count(), 1);
    EXPECT_EQ(count(), 2);
}

TEST_F(Guarding, DoesNotRunTheBodyWhenBusy) {
    const Lease lock = redis.client().mutex("sync").acquire();
    const Lease permit = client.semaphore("pool", 1).acquire();
    EXPECT_EQ(guarded(client.mutex("sync"), 10ms, twice)(1), std::nullopt);
    EXPECT_FALSE(guarded(client.semaphore("pool", 1), 10ms, [] { ADD_FAILURE(); })());

    const std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW((void)guarded(client.mutex("sync"), 1h, twice, stop.get_token())(1), Stopped);
}

TEST_F(Guarding, DerivesTheLockFromTheArguments) {
    const Lease held = redis.client().mutex("orders/1").acquire();
    const auto ship = guarded([&](int id) { return client.mutex("orders/" + std::to_string(id)); },
                              0s, [](const Lease& lease, int) { EXPECT_TRUE(lease.valid()); });
    EXPECT_FALSE(ship(1));
    EXPECT_TRUE(ship(2));
}

TEST_F(Guarding, NestsOnOneThreadAndClientOnly) {
    const auto token = [](const Lease& lease) { return lease.token(); };
    const auto check = [&](auto lock_on) {
        const Client other{redis.url()};
        EXPECT_TRUE(guarded(lock_on(client), 0s, [&](const Lease& outer) {
            const auto inner = guarded(lock_on(client), 0s, token);
            EXPECT_EQ(inner(), outer.token());
            EXPECT_EQ(std::async(inner).get(), std::nullopt);
            EXPECT_EQ(guarded(lock_on(other), 0s, token)(), std::nullopt);
        })());
    };
    check([](const Client& on) { return on.mutex("sync"); });
    check([](const Client& on) { return on.semaphore("pool", 1); });
}

TEST_F(Guarding, ThrowsIfTheLeaseDidNotLast) {
    const auto outlast = [](const Lease& lease) { wait_for_stop(lease.stop_token()); };
    const HoldOptions brief{.lease = 300ms, .renew = false};
    EXPECT_THROW((void)guarded(client.mutex("sync", brief), 3s, outlast)(), LeaseLost);
    EXPECT_THROW((void)guarded(client.semaphore("pool", 1, brief), 3s, outlast)(), LeaseLost);
}

TEST_F(Guarding, PassesOnTheBodysExceptionEvenWithTheServerDown) {
    const Mutex mutex = client.mutex("sync", {.lease = 300ms});
    const auto fail = guarded(mutex, 3s, [&](const Lease& lease) {
        redis.stop();
        wait_for_stop(lease.stop_token());
        throw std::range_error{"the first"};
    });
    EXPECT_THROW((void)fail(), std::range_error);
    EXPECT_THROW(mutex.unlock(), Misuse);
}

} // namespace
} // namespace latchkey::test
