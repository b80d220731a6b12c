#include "jobs/watch.hpp"

#include "engine/engine.hpp"
#include "jobs/roster.hpp"

#include <latchkey/errors.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace latchkey::jobs {
namespace {

using namespace std::chrono_literals;
using redis::Clock;

/// The server tells a replica of changes for this long after its last look.
constexpr std::chrono::minutes watch_span{10};

redis::Span offset_of(const Sighting& sighting) {
    return sighting.time.time_since_epoch() - Clock::now().time_since_epoch();
}

} // namespace

Watch::Watch(engine::Engine& engine, Roster& roster, std::shared_ptr<const engine::Object> object,
             const Sighting& sighting, Timetable timetable)
    : Entry{engine, std::move(object), default_lease}, roster_{roster}, state_{*sighting.state},
      schedule_{sighting.schedule}, timetable_{std::move(timetable)},
      clock_offset_{offset_of(sighting)}, alarm_{engine.loop(), [this] { on_alarm(); }} {}

void Watch::close() {
    alarm_.cancel();
    retire();
}

Timestamp Watch::server_now() const {
    return Timestamp{
        std::chrono::floor<Timestamp::duration>(Clock::now().time_since_epoch() + clock_offset_)};
}

void Watch::refresh() {
    await_answer();
    ask(look_verb, watch_fields(watch_span, timetable_, server_now()));
}

void Watch::on_answer(const engine::Answer& answer) {
    if (answer.pushed || answer.is("done") || answer.is("stale")) {
        recheck();
    } else if (auto sighting = read_sighting(answer)) {
        clock_offset_ = offset_of(*sighting);
        sighting->state ? follow(std::move(*sighting)) : restore();
    } else {
        on_error(object().refusal(answer));
    }
}

void Watch::follow(Sighting sighting) {
    for (JobRecord& record : sighting.news) {
        roster_.report({.job = object().name,
                        .zone = std::string{timetable_.zone_of(record.tick)},
                        .record = std::move(record)});
    }
    if (sighting.schedule != schedule_ || sighting.since != timetable_.since()) {
        try {
            timetable_ = stored_timetable(object(), sighting);
        } catch (const Misconfigured&) {
            on_error(std::current_exception());
            return;
        }
        schedule_ = std::move(sighting.schedule);
    }
    // A server that has restarted from a snapshot offers ticks that have run since.
    sighting.state->cursor = std::max(sighting.state->cursor, state_.cursor);
    sighting.state->ended = std::max(sighting.state->ended, state_.ended);
    state_ = std::move(*sighting.state);
    troubled_ = false;
    if (Timestamp wake; !propose(wake)) {
        sleep_until(wake);
    }
}

// The server has lost the job, and with it what has run. So it gets back what this replica last
// saw, and no tick from before now.
void Watch::restore() {
    const Timestamp now = server_now();
    await_answer();
    ask(define_verb, define_fields(std::nullopt, {.cursor = now}, timetable_, state_.version, now)
                         .add("paused", state_.paused)
                         .add("ended", now.time_since_epoch().count()));
}

bool Watch::propose(Timestamp& wake) {
    const Timestamp now = server_now();
    const Plan plan = plan_step(state_, timetable_, roster_.candidate(object().name), now);
    wake = plan.wake;
    if (!plan.proposes()) {
        return false;
    }
    await_answer();
    if (plan.claims()) {
        claim(plan, now);
    } else {
        ask(step_verb, step_fields(state_, plan, now));
    }
    return true;
}

void Watch::claim(const Plan& plan, Timestamp now) {
    Assignment assignment{.run{.job = object().name,
                               .tick = plan.tick,
                               .zone = std::string{timetable_.zone_of(plan.tick)},
                               .triggered = plan.action == Action::claim_trigger}};
    if (const auto& run = state_.run) {
        assignment.run.attempt = run->attempt;
        assignment.run.triggered = run->triggered;
        if (run->recovery) {
            assignment.recovers = {.token = run->failed_token, .error = run->error};
        }
    }
    roster_.claim(std::move(assignment), step_fields(state_, plan, now));
}

// Looking now and then catches a lost push, and keeps up with the server's clock. Whole seconds let
// the looks of many jobs share a call.
void Watch::sleep_until(Timestamp wake) {
    awaiting_ = false;
    const redis::Span interval = roster_.look_interval();
    if (wake < server_now() + std::chrono::ceil<Timestamp::duration>(interval)) {
        alarm_.set(redis::Instant{wake.time_since_epoch() - clock_offset_});
    } else {
        alarm_.set(std::chrono::floor<std::chrono::seconds>(Clock::now() + interval) - 1s);
    }
}

void Watch::await_answer() {
    awaiting_ = true;
    alarm_.set(redis::from_now(engine().settings().request_timeout));
}

// A proposal from the state as last seen saves a round trip. If that is stale, the server says so.
void Watch::on_alarm() {
    if (awaiting_) {
        report_trouble(engine().unavailable(object()));
    } else if (Timestamp wake; troubled_ || !propose(wake)) {
        recheck();
    }
}

void Watch::on_error(std::exception_ptr error) {
    report_trouble(error);
    sleep_until(Timetable::never);
}

void Watch::report_trouble(const std::exception_ptr& error) {
    if (!std::exchange(troubled_, true)) {
        roster_.report({.kind = JobEvent::Kind::trouble,
                        .job = object().name,
                        .record = {.outcome = JobOutcome::failed, .error = message_of(error)}});
    }
}

} // namespace latchkey::jobs
