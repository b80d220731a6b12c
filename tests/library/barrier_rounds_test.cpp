// Plain parties that come round after round. They take the script's short cut, and ask for no
// reply.

#include "library/fixture.hpp"

#include <array>
#include <atomic>

namespace latchkey::test {
namespace {

class Rounds : public ::testing::Test {
protected:
    /// Unlike `enqueue`, it does not make the server leave the short cut.
    [[nodiscard]] Background<Arrival> seat(const Barrier& party) const {
        return redis.once_queued([&] { return start_arrival(party); });
    }

    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    Client remote = warm_client(redis, proxy);
    Barrier barrier = redis.client().barrier("step", 2);
};

TEST_F(Rounds, GiveEachIndexOnceThroughCutsLostScriptsAndLooks) {
    constexpr int parties = 4;
    constexpr std::size_t rounds = 120;
    const auto shared = redis.client();
    const std::array clients{remote, redis.client(), shared, shared};
    std::array<std::atomic<int>, rounds> arrivals{};
    std::array<std::atomic<unsigned>, rounds> indexes{};
    in_parallel(parties, [&](int thread) {
        const auto own = clients.at(static_cast<std::size_t>(thread)).barrier("wide", parties);
        for (std::size_t round = 0; round < rounds; ++round) {
            if (thread == 1 && round % 30 == 9) {
                proxy.cut();
            } else if (thread == 1 && round % 30 == 19) {
                redis.command({"SCRIPT", "FLUSH"});
            } else if (thread == 1 && round % 30 == 29) {
                EXPECT_LT(own.waiting(), parties);
            }
            ++arrivals.at(round);
            const Arrival arrival = own.arrive_and_wait();
            EXPECT_EQ(arrival.generation, round);
            EXPECT_EQ(arrivals.at(round), parties);
            indexes.at(round) |= 1U << static_cast<unsigned>(arrival.index);
        }
    });
    for (const auto& seen : indexes) {
        EXPECT_EQ(seen, 0b1111);
    }
}

TEST_F(Rounds, TellAPartyThatComesStraightBackWhyTheBarrierBroke) {
    const auto alone = remote.barrier("alone", 1);
    std::atomic<int> rounds = 0;
    Background<void> party{[&](const std::stop_token& stop) {
        while (true) {
            alone.arrive_and_wait(stop);
            ++rounds;
        }
    }};
    ASSERT_TRUE(eventually([&] { return rounds > 5; }));
    redis.client().barrier("alone").cancel();
    EXPECT_TRUE(mentions(message_of<Broken>([&] { party.get(); }), "cancelled"));
}

TEST_F(Rounds, WithholdTheVerdictOfASeatWhoseGenerationWasReset) {
    barrier.create();
    auto party = seat(remote.barrier("step", 2, {.lease = long_lease}));
    proxy.refuse();
    barrier.reset();
    proxy.heal();
    EXPECT_THROW(party.get(), Broken);
}

TEST_F(Rounds, KeepASeatFromARepeatOfWhoeverHadItAtAnEarlierBarrier) {
    barrier.create();
    proxy.drop_replies();
    auto earlier = seat(remote.barrier("step", 2, {.lease = long_lease}));
    proxy.refuse();
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
    barrier.cancel();
    barrier.create();
    auto later = seat(barrier);
    proxy.heal();
    EXPECT_EQ(earlier.get(), (Arrival{0, 1}));
    barrier.cancel();
    EXPECT_THROW(later.get(), Broken);
}

} // namespace
} // namespace latchkey::test
