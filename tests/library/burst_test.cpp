// Many calls in quick succession, which is when the client and the scripts take their short cuts.

#include "library/fixture.hpp"
#include "support/forked.hpp"

#include <unistd.h>

#include <atomic>
#include <thread>

namespace latchkey::test {
namespace {

TEST(Burst, OfLocksLosesNoReleaseWhenItsCallerPausesOrEndsAbruptly) {
    Deployment redis;
    const auto mutex = redis.client().mutex("orders", {.lease = long_lease});
    const auto burst = [&] {
        for (int round = 0; round < 200; ++round) {
            const std::scoped_lock hold{mutex};
        }
    };
    burst();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }, promptly));
    EXPECT_TRUE(Forked{[&] {
                    burst();
                    ::_exit(0);
                }}.passed());
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }, promptly));
}

TEST(Burst, OfRoundsKeepsNoVerdictThatItsPartyHas) {
    Deployment redis;
    const auto rounds = [&](std::int64_t count) {
        in_parallel(3, [&](int) {
            const auto barrier = redis.client().barrier("step", 3);
            for (std::int64_t round = 0; round < count; ++round) {
                barrier.arrive_and_wait();
            }
        });
        return redis.stored_bytes();
    };
    const auto after_a_few = rounds(3);
    EXPECT_LT(rounds(300), after_a_few + 500);
}

TEST(Burst, OfRoundsKeepsTheVerdictOfAPartyThatIsCutOffInTheMiddle) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy).barrier("step", 2, {.lease = long_lease});
    const auto near = redis.client().barrier("step", 2);
    const auto rounds = [&](const Barrier& other) {
        in_parallel(2, [&](int party) {
            for (int round = 0; round < 10; ++round) {
                (party == 0 ? near : other).arrive_and_wait();
            }
        });
    };
    rounds(remote);
    auto party = start_arrival(remote);
    ASSERT_TRUE(eventually([&] { return near.waiting() == 1; }));
    proxy.refuse();
    EXPECT_EQ(near.arrive_and_wait(), (Arrival{10, 0}));
    rounds(near);
    proxy.heal();
    EXPECT_EQ(party.get(), (Arrival{10, 1}));
}

TEST(Burst, OfStoppedWaitsLeavesNoPartyCounted) {
    Deployment redis;
    const auto client = redis.client();
    const auto latch = client.latch("done", 1);
    const auto barrier =
        client.barrier("step", 5, {.on_leave = OnLeave::withdraw, .lease = long_lease});
    latch.create();
    barrier.create();
    const auto idle_size = redis.stored_bytes();
    const auto stop_soon = [](auto waiter, int round) {
        std::this_thread::sleep_for(std::chrono::microseconds{round * 37 % 600});
        waiter.stop();
        EXPECT_THROW(waiter.get(), Stopped);
    };
    in_parallel(2, [&](int) {
        for (int round = 0; round < 250; ++round) {
            stop_soon(start_wait(latch), round);
            stop_soon(start_arrival(barrier), round);
        }
    });
    EXPECT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
    EXPECT_TRUE(eventually([&] { return redis.stored_bytes() < idle_size + 100; }));
}

TEST(Burst, OfLatchesAndBarriersNeedsNoMoreConnectionsAndLeavesNoKey) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto client = warm_client(redis, proxy, {.request_timeout = patience});
    const auto connections = proxy.accepted_connections();
    const auto objects = redis.stored_objects();
    in_parallel(20, [&](int first) {
        for (int number = first; number < 1000; number += 20) {
            const auto name = std::to_string(number);
            EXPECT_FALSE(client.latch("latch " + name).wait_for(1ms));
            EXPECT_FALSE(client.barrier(name, 2, {.ttl = 10ms}).arrive_and_wait_for(1ms));
        }
    });
    EXPECT_LE(proxy.accepted_connections(), connections + 10 * (redis.primaries() - 1));
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == objects; }));
}

TEST(Heavy, AHundredThousandLocksLeaveNoKeyYetTokensStillRise) {
    Deployment redis;
    const auto client = redis.client();
    const auto first_token = client.mutex("0").acquire().token();
    in_parallel(10, [&](int first) {
        for (int number = first; number < 100'000; number += 10) {
            const auto mutex = client.mutex(std::to_string(number), {.lease = long_lease});
            const std::scoped_lock hold{mutex};
        }
    });
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    EXPECT_GT(redis.client().mutex("0").acquire().token(), first_token);
}

} // namespace
} // namespace latchkey::test
