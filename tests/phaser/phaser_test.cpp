#include "phaser/fixture.hpp"
#include "support/forked.hpp"

#include <array>
#include <atomic>
#include <future>

namespace latchkey::test {
namespace {

using Phasers = PhaserFixture;

TEST_F(Phasers, CompleteAPhaseOnlyWhenEveryPartyHasArrived) {
    const auto first = join();
    const auto second = join();
    auto waiting = start_arrival(first);
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    EXPECT_FALSE(waiting.ends_within(a_while));
    EXPECT_EQ(second.arrive_and_wait(), Phase{1});
    EXPECT_EQ(waiting.get(), Phase{1});
    EXPECT_EQ(first.phase(), 1);
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 2, 0}));
}

TEST_F(Phasers, KeepPartiesInStepWhileOthersComeAndGo) {
    constexpr int regulars = 3;
    constexpr int phases = 30;
    std::array<std::atomic<int>, phases> worked{};
    // So that it outlasts the regulars, for the guests.
    ASSERT_EQ(join({.terminate_when_empty = false}).arrive_and_deregister(), 0);
    std::array<Registration, regulars> parties{join(), join(), join()};
    in_parallel(regulars + 1, [&](int index) {
        if (index == regulars) {
            for (int visit = 0; visit < phases; ++visit) {
                auto guest = steps.join();
                const auto phase = guest.phase();
                EXPECT_EQ(guest.arrive_and_deregister(), phase);
            }
            return;
        }
        const auto party = std::move(parties.at(static_cast<std::size_t>(index)));
        for (auto& count : worked) {
            const auto phase = party.phase();
            ++count;
            EXPECT_EQ(party.arrive_and_wait(), Phase{phase + 1});
            EXPECT_EQ(count, regulars);
        }
    });
}

TEST_F(Phasers, LetAPartyArriveNowAndWaitLater) {
    const auto early = join();
    const auto late = join();
    EXPECT_FAILS(early.wait(), Misuse);
    EXPECT_EQ(early.arrive(), 0);
    EXPECT_TRUE(mentions(message_of<Misuse>([&] { return early.arrive(); }), "phase 0 already"));
    EXPECT_FAILS(early.arrive_and_wait(), Misuse);
    EXPECT_EQ(early.wait_for(0s), std::nullopt);
    EXPECT_EQ(late.arrive(), 0);
    EXPECT_EQ(early.wait(), Phase{1});
    EXPECT_EQ(late.arrive(), 1);
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 2, 1}));
}

TEST_F(Phasers, WaitForAPartyThatJoinsInTheMiddleOfAPhase) {
    const auto first = join();
    EXPECT_EQ(first.arrive_and_wait(), Phase{1});
    const auto second = join();
    first.arrive();
    const auto third = join();
    EXPECT_EQ(third.phase(), 1);
    second.arrive();
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 3, 2}));
    EXPECT_EQ(third.arrive_and_wait(), Phase{2});
}

TEST_F(Phasers, GoOnWithoutPartiesThatLeave) {
    const auto staying = join();
    auto polite = join();
    auto abrupt = join();
    const auto token = polite.stop_token();
    auto waiting = start_arrival(staying);
    EXPECT_EQ(polite.arrive_and_deregister(), 0);
    EXPECT_FALSE(polite.valid());
    EXPECT_FAILS(polite.arrive(), Misuse);
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    abrupt = {};
    EXPECT_EQ(waiting.get(), Phase{1});
    EXPECT_FALSE(token.stop_requested());
}

TEST_F(Phasers, DoNotTakeALeaversArrivalForAnotherPartys) {
    auto leaving = join();
    const auto busy = join();
    leaving.arrive();
    EXPECT_EQ(leaving.arrive_and_deregister(), 0);
    EXPECT_EQ(steps.status(), (PhaserStatus{{0}, 1, 0}));
}

TEST_F(Phasers, HoldTheFirstPhaseUntilTheDeclaredNumberHaveJoined) {
    EXPECT_EQ(join({.parties = 3}).arrive_and_deregister(), 0);
    static_cast<void>(join()); // it leaves without arriving, and has to be replaced
    ASSERT_TRUE(comes_to({{0}, 0, 0}));
    const auto second = join({.parties = 3});
    EXPECT_EQ(second.arrive_and_wait_for(0s), std::nullopt);
    EXPECT_EQ(join().arrive_and_wait(), Phase{1});
}

TEST_F(Phasers, SurviveATimeoutOrAStopAndCountTheArrivalOnce) {
    const auto hasty = join();
    const auto slow = join();
    EXPECT_EQ(hasty.arrive_and_wait_for(10ms), std::nullopt);
    auto again = start_arrival(hasty);
    again.stop();
    EXPECT_FAILS(again.get(), Stopped);
    EXPECT_EQ(steps.status(), (PhaserStatus{{0}, 2, 1}));
    EXPECT_EQ(slow.arrive_and_wait(), Phase{1});
    EXPECT_EQ(hasty.phase(), 0);
    EXPECT_EQ(hasty.arrive_and_wait_for(0s), Phase{1});
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 2, 0}));
}

TEST_F(Phasers, LetAnObserverWaitForALaterPhaseBeforeTheyExist) {
    EXPECT_EQ(steps.status(), PhaserStatus{});
    auto observer = observe(1);
    const auto party = join();
    party.arrive();
    EXPECT_EQ(steps.wait(0), Phase{1});
    EXPECT_EQ(steps.wait_for(10ms, 1), std::nullopt);
    EXPECT_FALSE(observer.ends_within(0s));
    party.arrive();
    EXPECT_EQ(observer.get(), Phase{2});
}

TEST_F(Phasers, TerminateWhenTheLastPartyGoesAndSayIfItsPhaseCompleted) {
    join().arrive_and_deregister();
    EXPECT_EQ(steps.wait(0), (Phase{1, true}));
    EXPECT_TRUE(steps.reset());
    static_cast<void>(join());
    EXPECT_EQ(steps.wait(0), (Phase{0, true}));
}

TEST_F(Phasers, TellEveryoneOfTheirTerminationUntilTheyAreReset) {
    const auto waiting = join();
    const auto working = join();
    const auto token = working.stop_token();
    auto arrival = start_arrival(waiting);
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    auto observer = observe(5);
    EXPECT_FALSE(steps.reset());
    steps.terminate();

    constexpr Phase last{0, true};
    EXPECT_EQ(arrival.get(), last);
    EXPECT_FALSE(waiting.valid());
    EXPECT_EQ(observer.get(), last);
    EXPECT_TRUE(eventually([&] { return token.stop_requested(); }));
    const auto late = join();
    EXPECT_FALSE(late.valid());
    EXPECT_EQ(late.arrive_and_wait(), last);

    EXPECT_TRUE(steps.reset());
    const auto fresh = join();
    EXPECT_EQ(working.arrive(), std::nullopt);
    EXPECT_EQ(steps.status(), (PhaserStatus{{0}, 1, 0}));
}

TEST_F(Phasers, LeaveNothingBehindAfterTheirKeep) {
    join({.keep = 50ms}).arrive_and_deregister();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    EXPECT_TRUE(join().valid());
}

TEST_F(Phasers, StopAnAsynchronousWaitWhoseRegistrationIsDestroyed) {
    const auto other = join();
    auto party = join();
    std::promise<Result<Phase>> ended;
    party.async_arrive_and_wait().start(
        [&](Result<Phase> result) { ended.set_value(std::move(result)); });
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    party = {};
    EXPECT_FAILS(ended.get_future().get().take(), Stopped);
    EXPECT_TRUE(comes_to({{0}, 1, 0}));
}

TEST_F(Phasers, KeepAParentsRegistrationFromItsForkedChild) {
    auto party = steps.join();
    Forked child{[&] {
        EXPECT_FALSE(party.valid());
        EXPECT_FAILS(party.arrive_and_wait(), LeaseLost);
        EXPECT_FAILS(party.arrive_and_deregister(), LeaseLost);
        EXPECT_EQ(steps.join().arrive_and_deregister(), 0);
    }};
    EXPECT_TRUE(child.passed());
    EXPECT_EQ(steps.status(), (PhaserStatus{{0}, 1, 0}));
    EXPECT_EQ(party.arrive_and_wait(), Phase{1});
}

TEST_F(Phasers, RefuseBadInputAndChangeNothing) {
    const auto client = redis.client();
    EXPECT_FAILS(client.phaser(""), std::invalid_argument);
    EXPECT_FAILS(client.phaser("steps", {.parties = 0}), std::invalid_argument);
    EXPECT_FAILS(client.phaser("steps", {.lease = 1ms}), std::invalid_argument);
    EXPECT_FAILS(client.phaser("steps", {.keep = Duration::forever()}), std::invalid_argument);
    EXPECT_FAILS(steps.wait(-1), std::invalid_argument);
    EXPECT_FAILS(steps.async_wait(INT64_MAX), std::invalid_argument);
    EXPECT_FAILS(Registration{}.arrive_and_wait(), Misuse);
    EXPECT_EQ(redis.stored_objects(), 0U);

    const auto party = join({.parties = 2});
    EXPECT_TRUE(
        mentions(message_of<Misconfigured>([&] { return join({.parties = 3}); }), "number 2"));
    EXPECT_TRUE(mentions(
        message_of<Misconfigured>([&] { return join({.on_advance = [](const Advance&) {}}); }),
        "without an advance hook"));
    EXPECT_FAILS(client.barrier("steps", 1).arrive_and_wait(), Misconfigured);
    client.latch("other", 1).create();
    EXPECT_FAILS(client.phaser("other").join(), Misconfigured);
    EXPECT_EQ(steps.status(), (PhaserStatus{{0}, 1, 0}));
}

} // namespace
} // namespace latchkey::test
