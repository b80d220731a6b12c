#include "jobs/plan.hpp"

#include <gtest/gtest.h>

namespace latchkey::jobs {
namespace {

using namespace std::chrono_literals;
using Skips = std::vector<Skip>;

constexpr Timestamp midnight = std::chrono::sys_days{std::chrono::January / 2 / 2027};
constexpr Timestamp tonight = midnight + 90min;
constexpr Candidate candidate{.catch_up = 5min};

Timetable cron(std::string_view expression) {
    return {Cron{expression, "UTC"}, midnight};
}

Plan nightly(const JobState& state, Timestamp now, const Candidate& who = candidate) {
    return plan_step(state, cron("30 1 * * *"), who, now);
}

Skips only(Timestamp tick, SkipReason reason) {
    return {{.ticks = {.first = tick, .last = tick}, .reason = reason}};
}

TEST(Plan, SleepsUntilTheNextTick) {
    const Plan plan = nightly({.cursor = midnight}, tonight - 1ms);
    EXPECT_FALSE(plan.proposes());
    EXPECT_EQ(plan.wake, tonight);
}

TEST(Plan, ClaimsATickForFiveMinutesAndThenSkipsIt) {
    const Plan late = nightly({.cursor = midnight}, tonight + 5min - 1ms);
    EXPECT_EQ(late.action, Action::claim_tick);
    EXPECT_EQ(late.tick, tonight);
    EXPECT_EQ(late.cursor, tonight);
    EXPECT_EQ(late.expires, tonight + 5min);

    const Plan too_late = nightly({.cursor = midnight}, tonight + 5min);
    EXPECT_EQ(too_late.action, Action::none);
    EXPECT_EQ(too_late.skips, only(tonight, SkipReason::missed));
}

TEST(Plan, WidensTheWindowOnlyUpToTheNextTick) {
    const Plan plan = nightly({.cursor = midnight}, tonight + 20h, {.catch_up = 1000h});
    EXPECT_EQ(plan.tick, tonight);
    EXPECT_EQ(plan.expires, tonight + 24h);
}

TEST(Plan, SkipsThreeHundredMillionMissedTicksInOneStepAndClaimsTheLast) {
    const Timestamp now = midnight + 3650 * 24h + 400ms;
    const Plan by_cron = plan_step({.cursor = midnight}, cron("* * * * * *"), candidate, now);
    EXPECT_EQ(by_cron.tick, now - 400ms);
    EXPECT_EQ(by_cron.skips,
              (Skips{{{midnight + 1s, now - 1400ms, Timetable::max_counted}, SkipReason::missed}}));

    const Plan by_rate = plan_step({.cursor = midnight}, {FixedRate{1s}, midnight}, candidate, now);
    EXPECT_EQ(by_rate.tick, now - 400ms);
    EXPECT_EQ(by_rate.skips.at(0).ticks.count, 3650 * 86400 - 1);
}

TEST(Plan, SkipsATickThatFellDuringARunOrPauseEvenIfThatIsOver) {
    EXPECT_EQ(nightly({.cursor = midnight, .ended = tonight + 1s}, tonight + 2s).skips,
              only(tonight, SkipReason::running));
    EXPECT_EQ(nightly({.cursor = midnight, .resumed = tonight + 1s}, tonight + 2s).skips,
              only(tonight, SkipReason::paused));
    EXPECT_EQ(nightly({.cursor = midnight, .ended = tonight - 1ms}, tonight).action,
              Action::claim_tick);
}

TEST(Plan, RepeatsNoTickWhenTheServersClockStepsBack) {
    const Plan plan = nightly({.cursor = tonight, .ended = tonight + 1s}, tonight - 1min);
    EXPECT_FALSE(plan.proposes());
    EXPECT_EQ(plan.wake, tonight + 24h);
    EXPECT_FALSE(nightly({.cursor = tonight}, tonight).proposes());
}

TEST(Plan, LeavesATickToOthersWhileItsOwnFunctionHasNotReturned) {
    const Plan plan = nightly({.cursor = midnight}, tonight, {.catch_up = 5min, .free = false});
    EXPECT_FALSE(plan.proposes());
    EXPECT_EQ(plan.wake, tonight + 5min);
}

TEST(Plan, DropsAStaleRetryOrTriggerButNeverARecovery) {
    JobState state{.cursor = tonight,
                   .run = OpenRun{.tick = tonight, .attempt = 2, .due = tonight}};
    EXPECT_EQ(nightly(state, tonight + 4min).action, Action::claim_next);
    EXPECT_EQ(nightly(state, tonight + 5min).action, Action::drop_attempt);
    state.run->recovery = true;
    EXPECT_EQ(nightly(state, tonight + 1000h).action, Action::claim_next);

    const JobState triggered{.cursor = midnight, .triggered = midnight};
    EXPECT_EQ(nightly(triggered, midnight + 4min).action, Action::claim_trigger);
    EXPECT_EQ(nightly(triggered, midnight + 5min).action, Action::drop_trigger);
}

TEST(Plan, RunsAnOverdueFixedDelayHoweverLate) {
    const Timetable delay{FixedDelay{1min}, midnight};
    EXPECT_EQ(plan_step({.ended = tonight}, delay, candidate, tonight).wake, tonight + 1min);
    EXPECT_EQ(plan_step({.ended = tonight}, delay, candidate, tonight + 99h).tick, tonight + 1min);
}

TEST(Plan, KeepsAnOpenTickThroughAReplacementOnlyIfBothSchedulesHaveIt) {
    const auto replace = [](std::string_view expression) {
        return plan_replacement({.cursor = midnight}, cron("30 1 * * *"), cron(expression),
                                tonight + 10s);
    };
    EXPECT_EQ(replace("30 1,2 * * *").skips, Skips{});
    EXPECT_EQ(replace("30 1,2 * * *").cursor, tonight - 1ms);
    EXPECT_EQ(replace("29 1 * * *").skips, only(tonight, SkipReason::replaced));
    EXPECT_EQ(replace("29 1 * * *").cursor, tonight + 10s);
}

TEST(Timetable, CountsAMomentThatTwoExpressionsNameOnce) {
    const Timetable both{std::vector{Cron{"0 */2 * * *", "UTC"}, Cron{"0 */3 * * *", "UTC"}}, {}};
    EXPECT_EQ(both.between(midnight, midnight + 6h), (Ticks{midnight + 2h, midnight + 6h, 4}));
    EXPECT_EQ(Timetable::parse(both.text(), {}).text(), both.text());
}

} // namespace
} // namespace latchkey::jobs
