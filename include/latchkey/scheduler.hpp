#pragma once

#include <latchkey/client.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/job_history.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/limits.hpp>
#include <latchkey/observer.hpp>
#include <latchkey/retry.hpp>
#include <latchkey/schedule.hpp>
#include <latchkey/timestamp.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace latchkey {

namespace jobs {
class Roster;
}

/// One attempt at one tick of a job, or its recovery.
struct Run {
    std::string job{};
    /// The moment it was scheduled for, or triggered at. The same for all its attempts.
    Timestamp tick{};
    /// The stored zone of the schedule that named this tick; UTC if it has none.
    std::string zone{};
    /// From 1. In a recovery, that of the last attempt.
    int attempt = 1;
    bool triggered = false;

    /// The fencing token: higher than that of every earlier attempt and recovery of this job.
    std::uint64_t token = 0;
    /// Stopped when the lease is lost, at the timeout, and when the scheduler's grace time is over.
    std::stop_token stop_token{};
    /// For `valid()` and `remaining()`. The scheduler releases it.
    std::shared_ptr<const Lease> lease{};
};

/// Options belong to the replica: each attempt follows those of the replica that runs it.
struct JobOptions {
    /// One attempt by default. `retry_if` judges what the job throws. A timeout, a stop or the
    /// runner's death always counts as a failed attempt, and any replica may take the next.
    RetryPolicy retry{.attempts = 1};

    /// Each attempt and the recovery are asked to stop after this long, and then count as failed.
    /// One that ignores its stop token loses its lease, as a frozen process would: other replicas
    /// go on about a lease later, and this one when the function has returned.
    Duration timeout = Duration::forever();

    /// Called once, on one replica and under a lease, when a tick's last attempt has failed. It is
    /// not called again if it throws or its runner dies. It gets the exception itself if this
    /// replica threw it, and otherwise an `Error` with its message.
    std::function<void(const Run&, const std::exception_ptr&)> recover{};

    /// How long a dead runner blocks the job.
    Duration lease = default_lease;

    /// A tick that no replica has claimed stays claimable this long, but never past the next one.
    Duration catch_up = std::chrono::minutes{5};

    /// A changed schedule replaces the stored one unless this is lower than the stored version.
    /// Raise it with each change, so that an old replica that restarts cannot undo it.
    std::int64_t version = 0;
};

/// Writes to standard error all but starts and successes.
void log_job_problems(const JobEvent& event);

struct SchedulerOptions {
    /// How long `stop()` lets running jobs go on before it asks them to stop.
    Duration grace = std::chrono::seconds{10};

    /// This scheduler's log. It is called as an `Observer` is, until `stop()` returns. The client's
    /// observer gets the same events, so setting that one hides no failure from this one.
    std::function<void(const JobEvent&)> on_event = log_job_problems;
};

/// Runs each tick of each job on one of the replicas that have added it. Thread-safe.
///
/// Replicas claim the tick itself, on the server's clock, so a quick job does not run twice and
/// their own clocks decide nothing. Runs of a job never overlap: a tick that falls while an earlier
/// one is running, waiting for its retry or being recovered is recorded as skipped.
///
/// Every run has a thread to itself, and an idle job has none. A job's name is shared with locks
/// and other objects. Calls that talk to the server throw `Unavailable` after the request timeout.
/// A forked child has no jobs, and makes a scheduler of its own.
class Scheduler {
public:
    using Body = std::function<void(const Run&)>;

    explicit Scheduler(const Client& client, SchedulerOptions options = {});
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    Scheduler(Scheduler&&) noexcept = default;
    Scheduler& operator=(Scheduler&&) = delete;

    /// As `stop()`.
    ~Scheduler();

    /// Stores the schedule, and takes part in running the job from now on. A new job runs no tick
    /// from before this call. Every replica follows the stored schedule, and a `Cron` that states
    /// no zone adopts the stored one. Adding a name again replaces its function and options.
    ///
    /// An attempt fails by throwing. Throws `Misuse` after `stop()`.
    void add(std::string_view name, const Schedule& schedule, Body body, JobOptions options = {});

    template <std::invocable Function>
        requires(!std::invocable<Function, const Run&>)
    void add(std::string_view name, const Schedule& schedule, Function body,
             JobOptions options = {}) {
        add(name, schedule, Body{[plain = std::move(body)](const Run&) mutable { plain(); }},
            std::move(options));
    }

    /// This replica claims no more of the job; a run in progress goes on. The stored job expires
    /// when no replica has had it for 30 days past its next tick. False if it was not added here.
    bool remove(std::string_view name);

    /// Claims nothing more, lets running jobs finish within the grace time, then asks them to stop,
    /// and returns when they have returned. Called from a job or from `on_event`, it does not wait.
    void stop();
    void stop(Duration grace);

    /// These work on any stored job, added here or not, and throw `Misconfigured` for a missing
    /// one.
    /// @{

    /// Has one replica run the job now, even a paused one; during a run, right after it. False if a
    /// trigger was pending already, which then serves for both.
    bool trigger(std::string_view name) const; // NOLINT(modernize-use-nodiscard)

    /// Ticks are skipped on all replicas until `resume`. A run in progress goes on, with its
    /// retries.
    void pause(std::string_view name) const;
    void resume(std::string_view name) const;

    [[nodiscard]] JobStatus status(std::string_view name) const;

    /// Oldest first.
    [[nodiscard]] std::vector<JobRecord> history(std::string_view name) const;

    /// @}

    /// Deletes a stored job and its history; false, and nothing changes, while an attempt runs. A
    /// replica that still has the job stores it again, so remove it everywhere first.
    bool forget(std::string_view name) const; // NOLINT(modernize-use-nodiscard)

private:
    Client client_;
    std::shared_ptr<jobs::Roster> roster_;
};

} // namespace latchkey
