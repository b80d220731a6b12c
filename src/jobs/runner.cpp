#include "jobs/runner.hpp"

#include "engine/call.hpp"
#include "engine/engine.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey::jobs {
namespace {

/// A verdict is worth delivering well after its lease, since the alternative is to run again.
constexpr std::chrono::minutes verdict_patience{5};

} // namespace

Runner::Runner(engine::Engine& engine, std::shared_ptr<const engine::Object> object, Duration lease,
               const Verbs& verbs, redis::Fields claim)
    : Entry{engine, object, lease}, object_{std::move(object)}, verbs_{verbs},
      claim_{std::move(claim)} {}

void Runner::refresh() {
    if (!holding()) {
        ask(verbs_.claim, claim_);
    } else if (redis::Clock::now() < renew_until_) {
        ask(verbs_.renew);
    }
}

void Runner::on_answer(const engine::Answer& answer) {
    if (holding()) {
        answer.is("held") ? extend_hold(answer) : lose_hold();
    } else if (answer.pushed) {
        recheck();
    } else if (answer.is("granted")) {
        on_grant(answer);
    } else {
        confirming_ = false;
        on_denied(answer);
    }
}

void Runner::on_grant(const engine::Answer& grant) {
    if (!is_fresh(grant) && !std::exchange(confirming_, true)) {
        recheck();
    } else if (is_usable(grant)) {
        on_granted(open_hold(static_cast<std::uint64_t>(grant.number(1)), grant), grant);
    } else {
        on_error(object().error<Unavailable>(
            "the server's answers take longer than the lease; use a longer one"));
    }
}

void Runner::give_back() {
    engine().submit(farewell(verbs_.give_back));
    retire();
}

void Runner::finish(engine::Completion<engine::Answer> done) {
    if (holding()) {
        done_ = std::move(done);
        end_hold(nullptr);
    } else {
        done(engine::Answer{.text = "gone"});
    }
}

// Users get the lease as const, so nobody can ask for a confirmed release.
void Runner::on_hold_ended(bool intact, engine::Completion<bool> /*confirm*/) {
    redis::Request request = farewell(verbs_.finish, verdict(intact));
    request.keep_until += verdict_patience;
    retire();
    if (intact && done_) {
        engine::start_call(engine(), object_, std::move(request), std::move(done_));
        return;
    }
    engine().submit(std::move(request));
    if (done_) {
        done_(engine::Answer{.text = "gone"});
    }
}

} // namespace latchkey::jobs
