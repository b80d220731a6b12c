#include "library/throng.hpp"
#include "phaser/fixture.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace latchkey::test {
namespace {

class PhaserThrong : public WithThrong {
protected:
    [[nodiscard]] std::vector<Registration> join_all(const PhaserOptions& options) const {
        const auto theirs = remote.phaser("steps", options);
        return Throng<Registration>{[&](int) { return theirs.async_join(); }}.get_all();
    }

    [[nodiscard]] static Throng<Phase> arrive_all(const std::vector<Registration>& parties) {
        return Throng<Phase>{[&](int each) {
            return parties.at(static_cast<std::size_t>(each)).async_arrive_and_wait();
        }};
    }

    [[nodiscard]] bool have_arrived(std::int64_t parties) const {
        return eventually([&] { return steps.status().arrived == parties; });
    }

    Phaser steps = local.phaser("steps", {.lease = long_lease});
};

TEST_F(PhaserThrong, GoesThroughPhasesAndEndsWhenThePhaserIsTerminated) {
    const auto parties = join_all({.lease = long_lease});
    for (int phase = 1; phase <= 2; ++phase) {
        EXPECT_EQ(std::ranges::count(arrive_all(parties).get_all(), Phase{phase}), throng_size);
    }
    steps.terminate();
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(parties, &Registration::valid); }));
}

TEST_F(PhaserThrong, OfObserversLearnsOfItsOwnPhasesThoughThePhaserIsResetBeforeItHears) {
    const auto theirs = remote.phaser("steps");
    Throng<Phase> observers{[&](int each) { return theirs.async_wait(each % 3); }};
    static_cast<void>(theirs.status());
    proxy.refuse();
    const auto party = steps.join();
    party.arrive();
    party.arrive();
    steps.terminate();
    EXPECT_TRUE(steps.reset());
    proxy.heal();
    const std::array outcomes{Phase{1}, Phase{2}, Phase{2, true}};
    for (int each = 0; each < throng_size; ++each) {
        ASSERT_EQ(observers.get(each), outcomes.at(static_cast<std::size_t>(each % 3)));
    }
}

TEST_F(PhaserThrong, ThatJoinsDuringAHookIsCountedInTheNextPhase) {
    std::atomic<bool> may_return = false;
    const auto hook = [&](const Advance&) { EXPECT_TRUE(eventually([&] { return +may_return; })); };
    const auto hooked = local.phaser("steps", {.on_advance = hook, .lease = long_lease});
    const auto first = hooked.join();
    first.arrive();
    Throng<Registration> joins{[&](int) { return hooked.async_join(); }};
    EXPECT_EQ(steps.status().registered, 1);
    may_return = true;
    EXPECT_EQ(first.wait(), Phase{1});
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, throng_size + 1, 0}));
    const auto parties = joins.get_all();
    first.arrive();
    EXPECT_EQ(std::ranges::count(arrive_all(parties).get_all(), Phase{2}), throng_size);
}

TEST_F(PhaserThrong, CompletesNothingWhenAllOfItDies) {
    const auto straggler = remote.phaser("steps", {.lease = throng_lease}).join();
    const auto parties = join_all({.lease = throng_lease});
    const auto waits = arrive_all(parties);
    ASSERT_TRUE(have_arrived(throng_size));
    kill_remote_parties();
    EXPECT_FALSE(steps.join().valid());
    EXPECT_EQ(steps.status().phase, (Phase{0, true}));
}

TEST_F(PhaserThrong, DoesNotKeepThePhaserFromBeingResetOnceItIsDead) {
    const auto parties = join_all({.lease = throng_lease});
    kill_remote_parties();
    EXPECT_TRUE(steps.reset());
}

TEST_F(PhaserThrong, IsLeftOutOfTheHooksCountOnceItIsDead) {
    std::atomic<std::int64_t> counted = 0;
    const auto hook = [&](const Advance& advance) { counted = advance.parties; };
    const auto last = local.phaser("steps", {.on_advance = hook, .lease = long_lease}).join();
    const auto parties = join_all({.on_advance = hook, .lease = throng_lease});
    const auto waits = arrive_all(parties);
    ASSERT_TRUE(have_arrived(throng_size));
    kill_remote_parties();
    EXPECT_EQ(last.arrive_and_wait(), Phase{1});
    EXPECT_EQ(counted, 1);
}

} // namespace
} // namespace latchkey::test
