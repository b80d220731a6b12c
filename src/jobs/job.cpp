#include "jobs/job.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey::jobs {

std::string message_of(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    } catch (...) {
        return "it threw something that is not a std::exception";
    }
}

Job::Job(Scheduler::Body body, JobOptions options)
    : body_{std::move(body)}, options_{std::move(options)} {}

Result Job::perform(const Assignment& assignment, const Run& run) {
    try {
        assignment.recovers ? recover(*assignment.recovers, run) : body_(run);
        return {};
    } catch (...) {
        const std::exception_ptr error = std::current_exception();
        // What an interrupted function throws is not the cause of its failure.
        if (!assignment.recovers && !run.stop_token.stop_requested()) {
            thrown_ = error;
            thrown_under_ = run.token;
        }
        return {.outcome = JobOutcome::failed,
                .error = message_of(error),
                .retryable = !assignment.recovers && deserves_retry(error)};
    }
}

void Job::recover(const Assignment::Failure& failure, const Run& run) {
    if (!options_.recover) {
        throw Error{"this replica has no recovery function for the job"};
    }
    const std::exception_ptr thrown = std::exchange(thrown_, nullptr);
    options_.recover(run, thrown && thrown_under_ == failure.token
                              ? thrown
                              : std::make_exception_ptr(Error{failure.error}));
}

// A predicate that rethrows the error to look at it, and lets it escape, does not know it.
bool Job::deserves_retry(const std::exception_ptr& error) const {
    try {
        return options_.retry.retry_if(error);
    } catch (...) {
        return false;
    }
}

} // namespace latchkey::jobs
