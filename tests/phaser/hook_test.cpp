#include "phaser/fixture.hpp"

#include <atomic>
#include <mutex>
#include <vector>

namespace latchkey::test {
namespace {

class PhaserHook : public PhaserFixture {
protected:
    /// Its hook counts its runs, and returns only while `may_return` is set.
    Registration join_with_hook() {
        return join({.on_advance = [this](const Advance& advance) {
            parties_seen = advance.parties;
            ++runs;
            EXPECT_TRUE(eventually([&] { return may_return.load(); }));
        }});
    }

    [[nodiscard]] bool hook_starts() const {
        return eventually([&] { return runs == 1; });
    }

    std::atomic<int> runs = 0;
    std::atomic<std::int64_t> parties_seen = -1;
    std::atomic<bool> may_return = true;
};

TEST_F(PhaserHook, RunsOncePerPhaseWithRisingTokensUntilItTerminatesThePhaser) {
    constexpr int parties = 3;
    constexpr std::int64_t phases = 10;
    std::mutex mutex;
    std::vector<std::uint64_t> tokens;
    const auto hook = [&](const Advance& advance) {
        const std::scoped_lock lock{mutex};
        EXPECT_TRUE(advance.valid());
        EXPECT_EQ(advance.phase, std::ssize(tokens));
        EXPECT_GT(advance.token, tokens.empty() ? 0 : tokens.back());
        tokens.push_back(advance.token);
        return advance.phase + 1 == phases;
    };
    in_parallel(parties, [&](int) {
        const auto party = join({.parties = parties, .on_advance = hook});
        for (std::int64_t next = 1; next <= phases; ++next) {
            EXPECT_EQ(party.arrive_and_wait(), (Phase{next, next == phases}));
            const std::scoped_lock lock{mutex};
            EXPECT_EQ(std::ssize(tokens), next);
        }
    });
}

TEST_F(PhaserHook, HoldsBackWaitersAndNewcomersButNotAPlainArrival) {
    may_return = false;
    const auto party = join_with_hook();
    EXPECT_EQ(party.arrive(), 0);
    ASSERT_TRUE(hook_starts());
    EXPECT_EQ(party.wait_for(10ms), std::nullopt);
    const auto hooked = redis.client().phaser("steps", {.on_advance = [](const Advance&) {}});
    EXPECT_FALSE(hooked.join_for(10ms).has_value());
    Background<Registration> newcomer{
        [&](const std::stop_token& stop) { return hooked.join(stop); }};
    EXPECT_FALSE(newcomer.ends_within(a_while));
    may_return = true;
    const auto joined = newcomer.get();
    EXPECT_EQ(joined.phase(), 1);
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 2, 0}));
}

TEST_F(PhaserHook, FallsToAPartyThatIsNotWaitingWhenTheLastOneLeaves) {
    const auto staying = join_with_hook();
    auto leaving = join_with_hook();
    staying.arrive();
    leaving = {};
    EXPECT_EQ(steps.wait_for(patience, 0), Phase{1});
    EXPECT_EQ(runs, 1);
    EXPECT_EQ(parties_seen, 1);
}

TEST_F(PhaserHook, RunsInTheLastPartyToDeregister) {
    EXPECT_EQ(join_with_hook().arrive_and_deregister(), 0);
    EXPECT_EQ(runs, 1);
    EXPECT_EQ(parties_seen, 0);
    EXPECT_EQ(steps.wait(0), (Phase{1, true}));
}

TEST_F(PhaserHook, IsAwaitedByItsRegistrationsDestructor) {
    may_return = false;
    const auto other = join_with_hook();
    auto party = join_with_hook();
    other.arrive();
    party.arrive();
    ASSERT_TRUE(hook_starts());
    Background<void> leaving{[&](const std::stop_token&) { party = {}; }};
    EXPECT_FALSE(leaving.ends_within(a_while));
    may_return = true;
    leaving.get();
    EXPECT_EQ(other.wait(), Phase{1});
    EXPECT_EQ(runs, 1);
}

TEST_F(PhaserHook, MayDestroyItsOwnRegistration) {
    Registration party;
    std::atomic<bool> arrived = false;
    party = join({.on_advance = [&](const Advance&) {
        EXPECT_TRUE(eventually([&] { return arrived.load(); }));
        party = {};
        may_return = false;
    }});
    party.arrive();
    arrived = true;
    EXPECT_EQ(steps.wait(0).number, 1);
    EXPECT_FALSE(may_return);
}

TEST_F(PhaserHook, ThatThrowsBreaksThePhaserAndGivesItsPartyTheException) {
    const auto hook = [](const Advance&) { throw std::range_error{"the merge failed"}; };
    const auto first = join({.on_advance = hook});
    const auto last = join({.on_advance = hook});
    first.arrive();
    EXPECT_FAILS(last.arrive_and_wait(), std::range_error);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return first.wait(); }), "hook threw"));
    EXPECT_FAILS(steps.status(), Broken);
    EXPECT_FAILS(join_with_hook(), Broken);
    EXPECT_TRUE(steps.reset());
    EXPECT_EQ(join().arrive_and_wait(), Phase{1});
}

TEST_F(PhaserHook, IsToldWhenThePhaserIsTerminatedAndItsPhaseDoesNotComplete) {
    const auto party = join({.on_advance = [&](const Advance& advance) {
        steps.terminate();
        EXPECT_TRUE(eventually([&] { return advance.stop_token().stop_requested(); }));
        EXPECT_FALSE(advance.valid());
    }});
    EXPECT_EQ(party.arrive_and_wait(), (Phase{0, true}));
}

} // namespace
} // namespace latchkey::test
