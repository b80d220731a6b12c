#include "library/fixture.hpp"

#include <array>
#include <atomic>

namespace latchkey::test {
namespace {

/// The same barrier, through a client of its own.
Barrier party_of(const Deployment& redis, std::int64_t parties, BarrierOptions options = {}) {
    return redis.client().barrier("step", parties, std::move(options));
}

TEST(Barrier, ReleasesAllWhenTheLastArrivesAndNoneBefore) {
    const Deployment redis;
    const auto barrier = party_of(redis, 3);
    EXPECT_EQ(barrier.waiting(), 0);
    auto first = enqueue(redis, party_of(redis, 3));
    auto second = enqueue(redis, redis.client().barrier("step"));
    EXPECT_FALSE(first.ends_within(a_while));
    EXPECT_EQ(barrier.waiting(), 2);
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
    EXPECT_EQ(second.get(), (Arrival{0, 1}));
    EXPECT_EQ(first.get(), (Arrival{0, 2}));
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST(Barrier, KeepsItsPartiesInStepRoundAfterRound) {
    constexpr int parties = 6;
    constexpr int rounds = 60;
    const Deployment redis;
    std::atomic<int> arrivals = 0;
    std::atomic<int> actions = 0;
    const BarrierOptions options{.action = [&] { ++actions; }};
    const std::array barriers{party_of(redis, parties, options), party_of(redis, parties, options)};
    in_parallel(parties, [&](int thread) {
        for (int round = 0; round < rounds; ++round) {
            ++arrivals;
            const auto& barrier = barriers.at(static_cast<std::size_t>(thread % 2));
            EXPECT_EQ(barrier.arrive_and_wait().generation, round);
            EXPECT_GE(arrivals, (round + 1) * parties);
            EXPECT_EQ(actions, round + 1);
        }
    });
}

TEST(Barrier, StartsTheNextGenerationWithArrivalsPastItsParties) {
    const Deployment redis;
    const auto barrier = party_of(redis, 3, {.action = [] { std::this_thread::sleep_for(10ms); }});
    std::array<std::atomic<int>, 12> seats{};
    in_parallel(12, [&](int) {
        const auto arrival = barrier.arrive_and_wait();
        ++seats.at(static_cast<std::size_t>((arrival.generation * 3) + arrival.index));
    });
    for (const auto& seat : seats) {
        EXPECT_EQ(seat, 1);
    }
}

TEST(Barrier, RefusesFurtherArrivalsWhenItIsForOnceUntilCreatedAgain) {
    const Deployment redis;
    const auto barrier = party_of(redis, 1, {.once = true});
    barrier.arrive_and_wait();
    EXPECT_THROW(barrier.arrive_and_wait(), Broken);
    EXPECT_THROW(redis.client().barrier("step").arrive_and_wait(), Broken);
    barrier.create();
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
}

TEST(Barrier, RunsTheActionOnTheLastPartysThreadUnderALeaseBeforeAnyoneGoes) {
    const Deployment redis;
    auto first = enqueue(redis, party_of(redis, 2, {.action = [] { ADD_FAILURE(); }}));
    std::thread::id runner;
    const auto action = [&](const Lease& lease) {
        runner = std::this_thread::get_id();
        EXPECT_FALSE(first.ends_within(2 * short_lease));
        EXPECT_TRUE(lease.valid());
        EXPECT_GT(lease.token(), 0);
    };
    party_of(redis, 2, {.action = action, .lease = short_lease}).arrive_and_wait();
    EXPECT_EQ(runner, std::this_thread::get_id());
    EXPECT_EQ(first.get(), (Arrival{0, 1}));
}

TEST(Barrier, BreaksForTheOthersWhenTheActionThrows) {
    const Deployment redis;
    auto first = enqueue(redis, party_of(redis, 2));
    const auto last = party_of(redis, 2, {.action = [] { throw std::domain_error{"no"}; }});
    EXPECT_THROW(last.arrive_and_wait(), std::domain_error);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return first.get(); }), "action"));
}

TEST(Barrier, GivesAPartyItsVerdictWhenItsTimeEndsDuringTheAction) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2);
    Background<bool> first{
        [&](const std::stop_token&) { return barrier.arrive_and_wait_for(1500ms).has_value(); }};
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
    party_of(redis, 2, {.action = [&] { EXPECT_FALSE(first.ends_within(2s)); }}).arrive_and_wait();
    EXPECT_TRUE(first.get());
}

TEST(Barrier, BreaksForAllWhenOnePartyTimesOut) {
    const Deployment redis;
    const auto barrier = party_of(redis, 3);
    auto first = enqueue(redis, party_of(redis, 3));
    const Stopwatch watch;
    EXPECT_EQ(barrier.arrive_and_wait_for(a_while), std::nullopt);
    EXPECT_GE(watch.elapsed(), a_while);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return first.get(); }), "time"));
    EXPECT_FAILS(party_of(redis, 3).arrive_and_wait_for(patience), Broken);
}

TEST(Barrier, BreaksForAllWhenOnePartyIsStopped) {
    const Deployment redis;
    auto first = enqueue(redis, party_of(redis, 3));
    auto second = enqueue(redis, party_of(redis, 3));
    second.stop();
    EXPECT_THROW(second.get(), Stopped);
    EXPECT_THROW(first.get(), Broken);
}

TEST(Barrier, UncountsPartiesThatWithdraw) {
    const Deployment redis;
    party_of(redis, 3, {.on_leave = OnLeave::withdraw}).create();
    const auto barrier = redis.client().barrier("step");
    auto stopped = enqueue(redis, barrier);
    auto patient = enqueue(redis, barrier);
    stopped.stop();
    EXPECT_THROW(stopped.get(), Stopped);
    EXPECT_EQ(barrier.arrive_and_wait_until(std::chrono::steady_clock::now()), std::nullopt);
    EXPECT_EQ(barrier.waiting(), 1);
    auto second = enqueue(redis, barrier);
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
    EXPECT_EQ(patient.get(), (Arrival{0, 2}));
}

TEST(Barrier, StillCountsPartiesThatAreKept) {
    const Deployment redis;
    party_of(redis, 3).create();
    const auto barrier = party_of(redis, 3, {.on_leave = OnLeave::keep});
    EXPECT_EQ(barrier.arrive_and_wait_for(0s), std::nullopt);
    EXPECT_EQ(barrier.arrive_and_wait_for(20ms), std::nullopt);
    EXPECT_EQ(barrier.waiting(), 2);
    EXPECT_EQ(barrier.arrive_and_wait_for(0s), (Arrival{0, 0}));
}

TEST(Barrier, HasOneVerdictWhenATimeoutRacesTheLastArrival) {
    const Deployment redis;
    const std::array clients{redis.client(), redis.client()};
    for (int round = 0; round < 100; ++round) {
        std::array<bool, 2> passed{};
        in_parallel(2, [&](int thread) {
            const auto party = static_cast<std::size_t>(thread);
            const auto barrier = clients.at(party).barrier(std::to_string(round), 2);
            std::this_thread::sleep_for(thread * (4ms + round * 25us));
            try {
                passed.at(party) = barrier.arrive_and_wait_for(5ms).has_value();
            } catch (const Broken&) {
                passed.at(party) = false;
            }
        });
        ASSERT_EQ(passed[0], passed[1]) << "round " << round;
    }
}

TEST(Barrier, TakesTheLargestTimeoutAsForEver) {
    const Deployment redis;
    const auto barrier =
        party_of(redis, 2, {.ttl = limits::max_retention, .lease = limits::max_lease});
    Background<bool> first{[&](const std::stop_token& stop) {
        return barrier.arrive_and_wait_for(Duration::forever(), stop).has_value();
    }};
    EXPECT_FALSE(first.ends_within(a_while));
    barrier.arrive_and_wait();
    EXPECT_TRUE(first.get());
}

TEST(Barrier, StaysBrokenAfterACancelUntilItIsReset) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2);
    auto cancelled = enqueue(redis, barrier);
    redis.client().barrier("step").cancel();
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return cancelled.get(); }), "cancel"));
    EXPECT_FAILS(barrier.arrive_and_wait_for(patience), Broken);
    barrier.reset();
    auto first = start_arrival(barrier);
    EXPECT_EQ(barrier.arrive_and_wait().generation, 1);
}

TEST(Barrier, BreaksTheCurrentGenerationAndOpensTheNextOnReset) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2);
    auto broken = enqueue(redis, party_of(redis, 2));
    barrier.reset();
    auto first = start_arrival(barrier);
    EXPECT_EQ(barrier.arrive_and_wait().generation, 1);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return broken.get(); }), "reset"));
}

TEST(Barrier, IsStartedAfreshByCreateUnlessItIsWorking) {
    const Deployment redis;
    const auto solo = party_of(redis, 1);
    solo.arrive_and_wait();
    solo.create();
    EXPECT_EQ(solo.arrive_and_wait().generation, 1);
    solo.cancel();
    solo.create();
    EXPECT_EQ(solo.arrive_and_wait().generation, 0);

    const auto pair = party_of(redis, 2);
    pair.create();
    auto first = enqueue(redis, pair);
    pair.create();
    EXPECT_THROW(solo.create(), Misconfigured);
    EXPECT_EQ(pair.arrive_and_wait_for(patience), (Arrival{0, 0}));
}

TEST(Barrier, RefusesAnotherNumberOfPartiesAndAJoinerWhileItIsMissing) {
    const Deployment redis;
    EXPECT_FAILS(redis.client().barrier("step").arrive_and_wait_for(patience), Misconfigured);
    EXPECT_EQ(redis.stored_objects(), 0);
    auto first = enqueue(redis, party_of(redis, 2));
    EXPECT_FAILS(party_of(redis, 3).arrive_and_wait_for(patience), Misconfigured);
    EXPECT_EQ(party_of(redis, 2).arrive_and_wait(), (Arrival{0, 0}));
}

TEST(Barrier, ExpiresOnlyOnceNobodyWaits) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2, {.ttl = 200ms});
    auto first = enqueue(redis, barrier);
    EXPECT_FALSE(first.ends_within(a_recheck + a_while));
    barrier.cancel();
    EXPECT_THROW(first.get(), Broken);
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }, promptly));
    EXPECT_EQ(party_of(redis, 1).arrive_and_wait(), (Arrival{0, 0}));
}

TEST(Barrier, ReplacesAnEarlierArrivalWithTheSameId) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2);
    auto earlier = enqueue(redis, party_of(redis, 2), {.id = "a"});
    auto later = start_arrival(barrier, {.id = "a"});
    EXPECT_THROW(earlier.get(), Broken);
    EXPECT_EQ(barrier.waiting(), 1);
    EXPECT_EQ(barrier.arrive_and_wait({.id = "b"}), (Arrival{0, 0}));
    EXPECT_EQ(later.get(), (Arrival{0, 1}));
}

TEST(Barrier, AnswersAtOnceForAGenerationThatIsOverOrYetToCome) {
    const Deployment redis;
    const auto barrier = party_of(redis, 2);
    const auto arrive = [&](const char* id, int generation) {
        return barrier.arrive_and_wait_for(patience, {.id = id, .generation = generation});
    };
    auto first = enqueue(redis, barrier, {.id = "a", .generation = 0});
    EXPECT_EQ(arrive("b", 0), (Arrival{0, 0}));
    EXPECT_EQ(arrive("a", 0), first.get());
    EXPECT_EQ(arrive("stranger", 0), (Arrival{0, 2}));

    auto broken = enqueue(redis, barrier, {.id = "a", .generation = 1});
    barrier.reset();
    EXPECT_THROW(arrive("b", 1), Broken);
    EXPECT_THROW(arrive("b", 3), Misconfigured);
    EXPECT_EQ(arrive("b", 0).value().generation, 0);
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST(Barrier, StartsFromTheGenerationThatItsFirstPartyNames) {
    const Deployment redis;
    const auto barrier = party_of(redis, 1);
    EXPECT_EQ(barrier.arrive_and_wait({.id = "a", .generation = 41}), (Arrival{41, 0}));
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{42, 0}));
}

TEST(Barrier, PassesAFilledGenerationThoughAPartyOfTheNextTimesOutDuringTheAction) {
    const Deployment redis;
    auto first = enqueue(redis, party_of(redis, 2));
    const auto action = [&] {
        EXPECT_EQ(party_of(redis, 2).arrive_and_wait_for(20ms), std::nullopt);
    };
    EXPECT_NO_THROW(party_of(redis, 2, {.action = action}).arrive_and_wait());
    EXPECT_EQ(first.get(), (Arrival{0, 1}));
}

} // namespace
} // namespace latchkey::test
