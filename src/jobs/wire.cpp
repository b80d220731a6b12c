#include "jobs/wire.hpp"

#include "scripts/ticks.hpp"

#include <latchkey/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

// These follow the order of their enumerations.
constexpr auto outcome_names = std::to_array<std::string_view>(
    {"succeeded", "failed", "timed_out", "stopped", "died", "skipped"});
constexpr auto reason_names =
    std::to_array<std::string_view>({"running", "paused", "missed", "replaced"});
constexpr auto action_names = std::to_array<std::string_view>(
    {"none", "claim_tick", "claim_trigger", "claim_next", "drop_trigger", "drop_attempt"});

} // namespace

std::string_view to_string(JobOutcome outcome) {
    return outcome_names.at(std::to_underlying(outcome));
}

namespace jobs {
namespace {

using std::chrono::milliseconds;

std::optional<std::int64_t> to_wire(Timestamp time) {
    return time == Timetable::never ? std::nullopt : std::optional{time.time_since_epoch().count()};
}

std::optional<OpenRun> read_run(const engine::Answer& line) {
    if (line.text.empty()) {
        return std::nullopt;
    }
    return OpenRun{.tick = line.time(0),
                   .attempt = static_cast<int>(line.number(1)),
                   .recovery = line.number(2) != 0,
                   .triggered = line.number(3) != 0,
                   .held_until = line.optional_time(4),
                   .due = line.time(5),
                   .failed_token = static_cast<std::uint64_t>(line.number(6)),
                   .error = std::string{line.rest(7)}};
}

redis::Fields proposal(const Plan& plan, Timestamp now) {
    std::string skips;
    for (const auto& [ticks, reason] : plan.skips) {
        skips += fmt::format("{} {} {} {};", ticks.first.time_since_epoch().count(),
                             ticks.last.time_since_epoch().count(), ticks.count,
                             reason_names.at(std::to_underlying(reason)));
    }
    return redis::Fields{}
        .add("made", to_wire(now))
        .add("expires", to_wire(plan.expires))
        .add("cursor", to_wire(plan.cursor))
        .add("skips", skips);
}

/// How far ahead the job has to be remembered.
std::optional<std::int64_t> next_tick(const Timetable& timetable, Timestamp now) {
    return to_wire(std::min(timetable.after(now), timetable.after_run(now)));
}

} // namespace

constexpr Runner::Verbs job_verbs = runner_verbs(scripts::ticks, "step");
constexpr redis::Verb step_verb{.script = &scripts::ticks, .name = "step"};
constexpr redis::Verb define_verb{.script = &scripts::ticks, .name = "define"};
constexpr redis::Verb look_verb{.script = &scripts::ticks, .name = "look"};
constexpr redis::Verb history_verb{.script = &scripts::ticks, .name = "history"};
constexpr redis::Verb trigger_verb{.script = &scripts::ticks, .name = "trigger", .recorded = true};
constexpr redis::Verb pause_verb{.script = &scripts::ticks, .name = "pause", .recorded = true};
constexpr redis::Verb forget_verb{.script = &scripts::ticks, .name = "forget", .recorded = true};

std::optional<Sighting> read_sighting(const engine::Answer& answer) {
    Sighting sighting{.time = Timestamp{} + std::chrono::microseconds{answer.number(1)}};
    if (answer.is("missing")) {
        return sighting;
    }
    if (!answer.is("job") || answer.lines.size() < 2) {
        return std::nullopt;
    }
    sighting.state = JobState{.serial = answer.number(2),
                              .version = answer.number(3),
                              .cursor = answer.time(5),
                              .ended = answer.optional_time(6),
                              .resumed = answer.optional_time(7),
                              .paused = answer.number(8) != 0,
                              .triggered = answer.optional_time(9),
                              .run = read_run({.text = answer.lines[1]})};
    sighting.since = answer.time(4);
    sighting.schedule = answer.lines[0];
    for (std::size_t index = 2; index < answer.lines.size(); ++index) {
        sighting.news.push_back(read_record(answer.lines[index]));
    }
    return sighting;
}

JobRecord read_record(std::string_view line) {
    const engine::Answer words{.text = std::string{line.substr(0, line.find('\n'))}};
    const auto* const outcome = std::ranges::find(outcome_names, words.word(0));
    return {.tick = words.time(1),
            .last_tick = words.time(2),
            .ticks = words.number(3),
            .outcome = outcome == outcome_names.end()
                           ? JobOutcome::failed
                           : static_cast<JobOutcome>(outcome - outcome_names.begin()),
            .error = std::string{line.substr(std::min(words.text.size() + 1, line.size()))},
            .attempt = static_cast<int>(words.number(4)),
            .recovery = words.number(5) != 0,
            .triggered = words.number(6) != 0,
            .host = std::string{words.host(11)},
            .pid = words.number(10),
            .token = static_cast<std::uint64_t>(words.number(7)),
            .started = words.time(8),
            .duration = milliseconds{words.number(9)}};
}

JobRecord read_grant(const engine::Answer& grant) {
    return {.host = std::string{grant.host(4)},
            .pid = grant.number(3),
            .token = static_cast<std::uint64_t>(grant.number(1)),
            .started = grant.time(2)};
}

Timetable stored_timetable(const engine::Object& object, const Sighting& sighting) {
    try {
        return Timetable::parse(sighting.schedule, sighting.since);
    } catch (const std::invalid_argument& error) {
        throw Misconfigured{object.describe(
            fmt::format("this machine cannot follow its stored schedule: {}", error.what()))};
    }
}

void look_ahead(JobStatus& status, const Timetable& timetable, std::optional<Timestamp> ended,
                Timestamp now) {
    const Timestamp next = std::min(timetable.after(now),
                                    status.running ? Timetable::never : timetable.after_run(ended));
    status.zone = timetable.zone_of(now);
    status.next_tick = next == Timetable::never ? std::nullopt : std::optional{next};
}

redis::Fields watch_fields(Duration span, const Timetable& timetable, Timestamp now) {
    return redis::Fields{}.add("watch", span).add("next_tick", next_tick(timetable, now));
}

redis::Fields step_fields(const JobState& state, const Plan& plan, Timestamp now) {
    return proposal(plan, now)
        .add("serial", state.serial)
        .add("action", action_names.at(std::to_underlying(plan.action)))
        .add("claims", plan.claims())
        .add("tick", to_wire(plan.tick));
}

redis::Fields define_fields(const std::optional<JobState>& state, Plan plan,
                            const Timetable& timetable, std::int64_t version, Timestamp now) {
    plan.expires = now + definition_lifetime;
    return proposal(plan, now)
        .add("serial", state ? std::optional{state->serial} : std::nullopt)
        .add("schedule", timetable.text())
        .add("since", to_wire(timetable.since()))
        .add("version", version)
        .add("next_tick", next_tick(timetable, now));
}

} // namespace jobs
} // namespace latchkey
