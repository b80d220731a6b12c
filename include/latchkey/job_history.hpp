#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/timestamp.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace latchkey {

/// The server keeps this many of each job's latest records.
inline constexpr std::size_t job_history_size = 100;

/// All but the first and the last count as a failed attempt.
enum class JobOutcome : std::uint8_t {
    succeeded,
    /// It threw.
    failed,
    timed_out,
    /// Its scheduler was stopped, and it outlasted the grace time.
    stopped,
    /// Its runner died, or lost the lease. Nobody knows how far it got.
    died,
    /// It never started.
    skipped,
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(JobOutcome outcome);

/// One attempt, one recovery, or a stretch of ticks that were skipped for the same reason.
struct JobRecord {
    Timestamp tick{};
    /// For a stretch: its last tick, and how many it has. After a long outage, the ticks of a cron
    /// schedule are counted only up to 10,000.
    Timestamp last_tick{};
    std::int64_t ticks = 1;

    JobOutcome outcome = JobOutcome::succeeded;
    /// What went wrong, or why it was skipped; at most 1,000 bytes.
    std::string error{};

    /// From 1; for a recovery, that of the last attempt; 0 for skipped ticks.
    int attempt = 0;
    bool recovery = false;
    bool triggered = false;

    /// The rest is empty for what was skipped. Times are the server's.
    std::string host{};
    std::int64_t pid = 0;
    std::uint64_t token = 0;
    Timestamp started{};
    /// For a runner that died, until its lease ran out.
    Duration duration{};
};

/// A job as the server has it.
struct JobStatus {
    /// `cron ZONE EXPRESSION`, a line for each; or `rate 1m`; or `delay 1m`.
    std::string schedule;
    /// That of the first cron expression, and otherwise UTC.
    std::string zone;
    std::int64_t version = 0;
    bool paused = false;
    /// True from a tick's claim until its attempts and recovery are over.
    bool running = false;
    /// Empty for a fixed delay during a run.
    std::optional<Timestamp> next_tick{};
};

} // namespace latchkey
