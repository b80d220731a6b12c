#include "jobs/attempt.hpp"

#include "engine/engine.hpp"
#include "jobs/roster.hpp"
#include "jobs/wire.hpp"

#include <utility>

namespace latchkey::jobs {
namespace {

constexpr std::size_t max_error_size = 1000;

/// Cuts between characters, so that UTF-8 stays UTF-8.
std::string shortened(std::string error) {
    std::size_t size = std::min(error.size(), max_error_size);
    while (size > 0 && (static_cast<unsigned char>(error[size]) & 0xC0U) == 0x80) {
        --size;
    }
    error.resize(size);
    return error;
}

} // namespace

Attempt::Attempt(engine::Engine& engine, Roster& roster,
                 std::shared_ptr<const engine::Object> object, const JobOptions& options,
                 Assignment assignment, redis::Fields claim)
    : Runner{engine, std::move(object), options.lease, job_verbs, std::move(claim)},
      roster_{roster}, assignment_{std::move(assignment)}, timeout_{options.timeout},
      timeout_timer_{engine.loop(), [this] { on_timeout(); }} {}

void Attempt::on_granted(std::shared_ptr<engine::Hold> hold, const engine::Answer& grant) {
    started_ = redis::Clock::now();
    record_ = read_grant(grant);
    record_.tick = record_.last_tick = assignment_.run.tick;
    record_.attempt = assignment_.run.attempt;
    record_.recovery = assignment_.recovers.has_value();
    record_.triggered = assignment_.run.triggered;
    timeout_timer_.set(redis::from_now(timeout_));
    report(JobEvent::Kind::started, {});
    roster_.on_granted(object().name, std::move(hold));
}

// Whatever the cause, the next look will show it.
void Attempt::on_denied(const engine::Answer& /*answer*/) {
    retire();
    roster_.on_over(object().name, nullptr);
}

void Attempt::on_error(std::exception_ptr error) {
    give_back();
    roster_.on_over(object().name, error);
}

void Attempt::on_timeout() {
    renew_until(redis::Clock::now() + lease());
    interrupt(JobOutcome::timed_out, "it ran into its timeout of " + to_string(timeout_));
}

void Attempt::interrupt(JobOutcome outcome, std::string cause) {
    if (!interruption_) {
        interruption_ = {.outcome = outcome, .error = std::move(cause)};
        engine().notify([source = stop_] { source.request_stop(); }, [] {});
    }
}

void Attempt::conclude(Result result, engine::Completion<engine::Answer> done) {
    result_ = std::move(result);
    result_.error = shortened(std::move(result_.error));
    finish(std::move(done));
}

redis::Fields Attempt::verdict(bool intact) {
    timeout_timer_.cancel();
    if (!intact && !interruption_) {
        // The server may have recorded the death already, so it is the one to announce it.
        result_ = {.outcome = JobOutcome::died,
                   .error = object().describe("this replica lost its lease during a run")};
        report(JobEvent::Kind::trouble, result_);
    } else {
        result_ = interruption_.value_or(result_);
        report(JobEvent::Kind::recorded, result_);
    }
    return redis::Fields{}
        .add("outcome", to_string(result_.outcome))
        .add("error", result_.error)
        .add("retryable", result_.retryable);
}

void Attempt::report(JobEvent::Kind kind, const Result& result) const {
    JobEvent event{
        .kind = kind, .job = object().name, .zone = assignment_.run.zone, .record = record_};
    event.record.outcome = result.outcome;
    event.record.error = result.error;
    if (kind != JobEvent::Kind::started) {
        event.record.duration = redis::Clock::now() - *started_;
    }
    roster_.report(std::move(event));
}

} // namespace latchkey::jobs
