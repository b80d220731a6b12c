#pragma once

#include "engine/answer.hpp"
#include "jobs/plan.hpp"
#include "jobs/runner.hpp"
#include "redis/fields.hpp"

#include <latchkey/job_history.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

/// The requests and answers of lua/ticks.lua.
namespace latchkey::jobs {

/// A definition that was held up for longer could bring back ticks that have run since.
inline constexpr std::chrono::seconds definition_lifetime{5};

extern const Runner::Verbs job_verbs;
/// For a proposal that claims nothing.
extern const redis::Verb step_verb;
extern const redis::Verb define_verb;
extern const redis::Verb look_verb;
extern const redis::Verb history_verb;
extern const redis::Verb trigger_verb;
extern const redis::Verb pause_verb;
extern const redis::Verb forget_verb;

/// The answer to a look.
struct Sighting {
    /// The server's clock.
    std::chrono::sys_time<std::chrono::microseconds> time;
    /// Empty, like the rest, if there is no such job.
    std::optional<JobState> state{};
    std::string schedule{};
    Timestamp since{};
    std::vector<JobRecord> news{};

    [[nodiscard]] Timestamp now() const { return std::chrono::floor<Timestamp::duration>(time); }
};

/// Empty for a refusal.
[[nodiscard]] std::optional<Sighting> read_sighting(const engine::Answer& answer);
[[nodiscard]] JobRecord read_record(std::string_view line);
/// The part of a record that a grant tells.
[[nodiscard]] JobRecord read_grant(const engine::Answer& grant);

/// Throws `Misconfigured` if this machine cannot follow the schedule that it has seen.
[[nodiscard]] Timetable stored_timetable(const engine::Object& object, const Sighting& sighting);

/// Fills in the zone and the next tick, for a job whose last run was over at `ended`.
void look_ahead(JobStatus& status, const Timetable& timetable, std::optional<Timestamp> ended,
                Timestamp now);

[[nodiscard]] redis::Fields watch_fields(Duration span, const Timetable& timetable, Timestamp now);
[[nodiscard]] redis::Fields step_fields(const JobState& state, const Plan& plan, Timestamp now);

/// `state` is what the definition replaces, if anything.
[[nodiscard]] redis::Fields define_fields(const std::optional<JobState>& state, Plan plan,
                                          const Timetable& timetable, std::int64_t version,
                                          Timestamp now);

} // namespace latchkey::jobs
