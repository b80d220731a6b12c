#pragma once

#include "jobs/runner.hpp"

#include <latchkey/scheduler.hpp>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

namespace latchkey::jobs {

class Roster;

/// What a claim is for.
struct Assignment {
    /// All but what comes with the lease.
    Run run;
    /// Set for a recovery: the attempt that failed last, and why.
    struct Failure {
        std::uint64_t token = 0;
        std::string error;
    };
    std::optional<Failure> recovers{};
};

/// How a job's function ended.
struct Result {
    JobOutcome outcome = JobOutcome::succeeded;
    std::string error{};
    bool retryable = true;
};

/// One attempt or recovery on this replica, from its claim to its verdict. Needs the loop's lock.
class Attempt final : public Runner {
public:
    Attempt(engine::Engine& engine, Roster& roster, std::shared_ptr<const engine::Object> object,
            const JobOptions& options, Assignment assignment, redis::Fields claim);

    [[nodiscard]] bool started() const { return started_.has_value(); }

    /// Asks the function to stop. Whatever it does then, the attempt has failed.
    void interrupt(JobOutcome outcome, std::string cause);

    void conclude(Result result, engine::Completion<engine::Answer> done);

    // These need no lock once it has started.
    [[nodiscard]] const Assignment& assignment() const { return assignment_; }
    [[nodiscard]] std::stop_source stop_source() const { return stop_; }

private:
    void on_granted(std::shared_ptr<engine::Hold> hold, const engine::Answer& grant) override;
    void on_denied(const engine::Answer& answer) override;
    void on_error(std::exception_ptr error) override;
    redis::Fields verdict(bool intact) override;

    void on_timeout();
    void report(JobEvent::Kind kind, const Result& result) const;

    Roster& roster_;
    Assignment assignment_;
    Duration timeout_;
    redis::Timer timeout_timer_;
    std::stop_source stop_;
    std::optional<redis::Instant> started_;
    JobRecord record_;
    std::optional<Result> interruption_;
    Result result_;
};

} // namespace latchkey::jobs
