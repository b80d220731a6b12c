#include "jobs/roster.hpp"

#include <latchkey/errors.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

namespace latchkey::jobs {
namespace {

using namespace std::chrono_literals;
using redis::Loop;

Observer observer_for(std::function<void(const JobEvent&)> on_event) {
    return [log = std::move(on_event)](const ClientEvent& event) {
        if (const auto* const of_job = std::get_if<JobEvent>(&event); of_job != nullptr && log) {
            log(*of_job);
        }
    };
}

/// Keeps sums with it far from overflow.
std::chrono::milliseconds bounded(Duration duration) {
    return std::chrono::ceil<std::chrono::milliseconds>(
        std::min<Duration>(duration, limits::max_retention).value());
}

} // namespace

Roster::Roster(std::shared_ptr<engine::Core> core, SchedulerOptions options)
    : core_{std::move(core)}, engine_{core_->engine()}, grace_{options.grace},
      log_{observer_for(std::move(options.on_event)), engine_.settings().request_timeout},
      end_of_grace_{engine_.loop(), [this] { interrupt_all(); }} {
    workers_.share_signal_mask();
    workers_.lean_on(engine_.callbacks());
    log_.lean_on(engine_.callbacks());
}

void Roster::check_open(const engine::Object& object) {
    if (engine_.inherited()) {
        throw Misuse{object.describe("this scheduler is the parent process's; make a new one")};
    }
    const Loop::Guard guard{engine_.loop()};
    if (stopped_) {
        throw Misuse{object.describe("this scheduler has been stopped; make a new one")};
    }
}

void Roster::add(const std::shared_ptr<const engine::Object>& object, std::shared_ptr<Job> job,
                 const Sighting& sighting, Timetable timetable) {
    const Loop::Guard guard{engine_.loop()};
    if (stopped_) {
        return;
    }
    Member& member = members_[object->name];
    if (member.watch) {
        dismiss(object->name, member);
    }
    member.object = object;
    member.job.swap(job); // the old one is destroyed after the guard
    member.watch = engine_.start<Watch>(*this, object, sighting, std::move(timetable));
}

bool Roster::remove(const std::string& name) {
    if (engine_.inherited()) {
        return false;
    }
    Members::node_type removed;
    const Loop::Guard guard{engine_.loop()};
    removed = members_.extract(name);
    if (removed) {
        dismiss(name, removed.mapped());
    }
    return !removed.empty();
}

void Roster::dismiss(const std::string& name, Member& member) {
    member.watch->close();
    if (const auto attempt = attempts_.find(name);
        attempt != attempts_.end() && !attempt->second->started()) {
        attempt->second->give_back();
        attempts_.erase(attempt);
    }
}

void Roster::stop(Duration grace) {
    if (engine_.inherited()) {
        return;
    }
    Members dismissed;
    {
        const Loop::Guard guard{engine_.loop()};
        stopped_ = true;
        dismissed.swap(members_);
        for (auto& [name, member] : dismissed) {
            dismiss(name, member);
        }
        if (!attempts_.empty()) {
            end_of_grace_.set_by(redis::from_now(grace));
        }
    }
    if (!workers_.includes_this_thread() && !log_.includes_this_thread()) {
        workers_.wait();
        log_.finish();
    }
}

void Roster::interrupt_all() {
    for (const auto& attempt : attempts_ | std::views::values) {
        attempt->interrupt(JobOutcome::stopped, "its scheduler was stopped");
    }
}

Candidate Roster::candidate(const std::string& name) const {
    const Member& member = members_.at(name);
    return {.catch_up = bounded(member.job->options().catch_up),
            .free = !attempts_.contains(name),
            .last_token = member.last_token};
}

// Grows with the number of jobs, so that an idle scheduler costs next to nothing.
redis::Span Roster::look_interval() const {
    return std::clamp<redis::Span>(30ms * members_.size(), 5s, 4min);
}

// The server is told now what follows a failure, since a runner that dies cannot say.
void Roster::claim(Assignment assignment, redis::Fields proposal) {
    const std::string name = assignment.run.job;
    const Member& member = members_.at(name);
    const JobOptions& options = member.job->options();
    if (assignment.run.attempt < options.retry.attempts) {
        proposal.add("retry_after",
                     Duration{bounded(options.retry.delay_after(assignment.run.attempt))});
    }
    proposal.add("recovers", options.recover != nullptr);
    attempts_[name] = engine_.start<Attempt>(*this, member.object, options, std::move(assignment),
                                             std::move(proposal));
}

void Roster::on_granted(const std::string& name, std::shared_ptr<engine::Hold> hold) {
    Member& member = members_.at(name);
    member.last_token = hold->token();
    workers_.post([self = shared_from_this(), attempt = attempts_.at(name), job = member.job,
                   hold = std::move(hold)] { self->execute(*attempt, *job, hold); });
    member.watch->recheck();
}

void Roster::execute(Attempt& attempt, Job& job, std::shared_ptr<engine::Hold> hold) {
    Run run = attempt.assignment().run;
    run.lease = std::make_shared<const Lease>(core_->lease(std::move(hold)));
    run.token = run.lease->token();
    run.stop_token = attempt.stop_source().get_token();
    Result result;
    if (const std::stop_callback on_loss{run.lease->stop_token(),
                                         [&attempt] { attempt.stop_source().request_stop(); }};
        run.lease->valid()) {
        result = job.perform(attempt.assignment(), run);
    }
    if (engine_.inherited()) {
        return; // the function forked, and this is the child
    }
    try {
        engine_.block<engine::Answer>([&](engine::Completion<engine::Answer> done) {
            attempt.conclude(std::move(result), std::move(done));
            on_over(run.job, nullptr);
        });
    } catch (const Error& error) {
        report({.kind = JobEvent::Kind::trouble,
                .job = run.job,
                .record = {.outcome = JobOutcome::failed,
                           .error = std::string{error.what()} +
                                    ". A run's outcome is not recorded yet"}});
    }
}

void Roster::on_over(const std::string& name, const std::exception_ptr& error) {
    attempts_.erase(name);
    if (attempts_.empty()) {
        end_of_grace_.cancel();
    }
    if (const auto member = members_.find(name); member != members_.end()) {
        error ? member->second.watch->on_error(error) : member->second.watch->recheck();
    }
}

void Roster::report(JobEvent event) {
    if (engine_.observed()) {
        engine_.report(event);
    }
    log_.post(std::move(event));
}

} // namespace latchkey::jobs
