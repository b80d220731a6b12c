#pragma once

#include "jobs/attempt.hpp"

#include <latchkey/scheduler.hpp>

#include <cstdint>
#include <exception>
#include <string>

namespace latchkey::jobs {

[[nodiscard]] std::string message_of(const std::exception_ptr& error);

/// The user's side of a job. Never call or destroy it under the loop's lock.
class Job {
public:
    Job(Scheduler::Body body, JobOptions options);

    [[nodiscard]] const JobOptions& options() const { return options_; }

    /// Calls the body or the recovery. One thread at a time.
    [[nodiscard]] Result perform(const Assignment& assignment, const Run& run);

private:
    void recover(const Assignment::Failure& failure, const Run& run);
    [[nodiscard]] bool deserves_retry(const std::exception_ptr& error) const;

    Scheduler::Body body_;
    JobOptions options_;
    std::exception_ptr thrown_;
    std::uint64_t thrown_under_ = 0;
};

} // namespace latchkey::jobs
