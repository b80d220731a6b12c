#pragma once

#include "jobs/timetable.hpp"

#include <latchkey/timestamp.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What a replica should do next about a job. The server cannot evaluate a schedule, so replicas
/// work out each step, and the server takes the first proposal that was made for its current state.
/// There is no I/O here.
namespace latchkey::jobs {

enum class SkipReason : std::uint8_t { running, paused, missed, replaced };

/// A claimed tick whose attempts and recovery are not over.
struct OpenRun {
    Timestamp tick{};
    int attempt = 1;
    bool recovery = false;
    bool triggered = false;
    /// If a runner holds it, when its lease ends.
    std::optional<Timestamp> held_until{};
    /// Otherwise, when the next runner may take it.
    Timestamp due{};
    /// The token and the error of the last attempt that failed.
    std::uint64_t failed_token = 0;
    std::string error{};
};

struct JobState {
    /// Changes with every step, and never repeats.
    std::int64_t serial = 0;
    std::int64_t version = 0;
    /// Every tick up to here has been claimed or recorded as skipped.
    Timestamp cursor{};
    /// When the last run ended, and when the last pause did.
    std::optional<Timestamp> ended{};
    std::optional<Timestamp> resumed{};
    bool paused = false;
    std::optional<Timestamp> triggered{};
    std::optional<OpenRun> run{};
};

/// What the plan needs to know of this replica.
struct Candidate {
    std::chrono::milliseconds catch_up{};
    /// False while its function for this job has not returned.
    bool free = true;
    /// That of its latest attempt.
    std::uint64_t last_token = 0;
};

enum class Action : std::uint8_t {
    none,
    claim_tick,
    claim_trigger,
    /// Takes the open run's next attempt, or its recovery.
    claim_next,
    /// Nobody took these in time.
    drop_trigger,
    drop_attempt,
};

struct Skip {
    Ticks ticks;
    SkipReason reason;

    friend bool operator==(const Skip&, const Skip&) = default;
};

struct Plan {
    std::vector<Skip> skips{};
    Action action = Action::none;
    /// For a claim.
    Timestamp tick{};
    Timestamp cursor{};
    /// The server refuses the proposal from this moment on.
    Timestamp expires = Timetable::never;
    /// If there is nothing to propose, when to plan again.
    Timestamp wake = Timetable::never;

    [[nodiscard]] bool proposes() const { return action != Action::none || !skips.empty(); }
    [[nodiscard]] bool claims() const {
        return action == Action::claim_tick || action == Action::claim_trigger ||
               action == Action::claim_next;
    }
};

[[nodiscard]] Plan plan_step(const JobState& state, const Timetable& timetable,
                             const Candidate& candidate, Timestamp now);

/// Closes the books of `stored`, so that `successor` can take over at `now`.
[[nodiscard]] Plan plan_replacement(const JobState& state, const Timetable& stored,
                                    const Timetable& successor, Timestamp now);

} // namespace latchkey::jobs
