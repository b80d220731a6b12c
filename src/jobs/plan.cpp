#include "jobs/plan.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::jobs {
namespace {

using namespace std::chrono_literals;

/// A trigger or a retry waits at least this long for a replica, however short `catch_up` is.
constexpr std::chrono::milliseconds min_patience = 5min;

/// Only the replica that failed has the exception itself, so it gets the first go at the recovery.
constexpr std::chrono::milliseconds head_start = 500ms;

void skip_through(Plan& plan, const Timetable& timetable, Timestamp through, SkipReason reason) {
    if (const auto ticks = timetable.between(plan.cursor, through)) {
        plan.skips.push_back({.ticks = *ticks, .reason = reason});
        plan.cursor = ticks->last;
    }
}

/// Starts a plan by skipping the ticks that fell during a run or a pause.
Plan skip_blocked(const JobState& state, const Timetable& timetable, Timestamp now) {
    std::pair earlier{state.run ? now : state.ended.value_or(Timestamp{}), SkipReason::running};
    std::pair later{state.paused ? now : state.resumed.value_or(Timestamp{}), SkipReason::paused};
    if (later < earlier) {
        std::swap(earlier, later);
    }
    Plan plan{.cursor = state.cursor};
    for (const auto& [until, reason] : {earlier, later}) {
        skip_through(plan, timetable, std::min(until, now), reason);
    }
    return plan;
}

/// Claims what is open until `expires`, or else plans to see whether another replica has.
void claim(Plan& plan, const Candidate& candidate, Action action, Timestamp tick,
           Timestamp expires) {
    if (candidate.free) {
        plan.action = action;
        plan.tick = tick;
        plan.expires = expires;
    } else {
        plan.wake = std::min(plan.wake, expires);
    }
}

void continue_run(Plan& plan, const OpenRun& run, const Candidate& candidate, Timestamp now) {
    const bool defers = run.recovery && run.failed_token != candidate.last_token;
    const Timestamp due = run.due + (defers ? head_start : 0ms);
    const Timestamp expires =
        run.recovery ? Timetable::never : run.due + std::max(candidate.catch_up, min_patience);
    if (run.held_until || now < due) {
        plan.wake = std::min(plan.wake, run.held_until.value_or(due));
    } else if (now >= expires) {
        plan.action = Action::drop_attempt;
    } else {
        claim(plan, candidate, Action::claim_next, run.tick, expires);
    }
}

void claim_latest_tick(Plan& plan, const Timetable& timetable, const Candidate& candidate,
                       Timestamp now) {
    const auto open = timetable.between(plan.cursor, now);
    if (!open) {
        return;
    }
    const Timestamp expires = std::min(timetable.after(now), open->last + candidate.catch_up);
    skip_through(plan, timetable, now < expires ? open->last - 1ms : now, SkipReason::missed);
    if (now < expires) {
        claim(plan, candidate, Action::claim_tick, open->last, expires);
    }
}

void claim_after_delay(Plan& plan, Timestamp tick, const Candidate& candidate, Timestamp now) {
    if (tick <= now) {
        claim(plan, candidate, Action::claim_tick, tick, Timetable::never);
    } else {
        plan.wake = std::min(plan.wake, tick);
    }
}

void claim_trigger(Plan& plan, const JobState& state, const Candidate& candidate, Timestamp now) {
    const Timestamp expires = std::max(*state.triggered, state.ended.value_or(Timestamp{})) +
                              std::max(candidate.catch_up, min_patience);
    if (now >= expires) {
        plan.action = Action::drop_trigger;
    } else {
        claim(plan, candidate, Action::claim_trigger, *state.triggered, expires);
    }
}

} // namespace

Plan plan_step(const JobState& state, const Timetable& timetable, const Candidate& candidate,
               Timestamp now) {
    Plan plan = skip_blocked(state, timetable, now);
    plan.wake = timetable.after(std::max(now, state.cursor));
    if (state.run) {
        continue_run(plan, *state.run, candidate, now);
        return plan;
    }
    if (!state.paused) {
        claim_latest_tick(plan, timetable, candidate, now);
        claim_after_delay(plan, timetable.after_run(state.ended), candidate, now);
    }
    if (plan.action == Action::claim_tick) {
        plan.cursor = std::max(plan.cursor, plan.tick);
    } else if (state.triggered) {
        claim_trigger(plan, state, candidate, now);
    }
    return plan;
}

Plan plan_replacement(const JobState& state, const Timetable& stored, const Timetable& successor,
                      Timestamp now) {
    Plan plan = skip_blocked(state, stored, now);
    // A deploy at 01:30 that leaves 01:30 in the schedule must not cost the night.
    Timestamp through = now;
    if (const auto open = stored.between(plan.cursor, now);
        open && successor.between(open->last - 1ms, now) == Ticks{open->last, open->last}) {
        through = open->last - 1ms;
    }
    skip_through(plan, stored, through, SkipReason::replaced);
    plan.cursor = std::max(plan.cursor, through);
    return plan;
}

} // namespace latchkey::jobs
