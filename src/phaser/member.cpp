#include "phaser/member.hpp"

#include "engine/call.hpp"
#include "engine/engine.hpp"

#include <latchkey/errors.hpp>

#include <algorithm>
#include <utility>

namespace latchkey::sync {
namespace {

using Outcome = engine::Outcome<Verdict>;

bool is_standing(const engine::Answer& state) {
    return state.is("member") || state.is("act");
}

Verdict open_at(std::int64_t phase) {
    return {.passed = Arrival{.generation = phase}};
}

std::optional<Phase> phase_in(const Outcome& outcome) {
    const auto* const verdict = std::get_if<Verdict>(&outcome);
    return verdict == nullptr ? std::nullopt : phase_of(*verdict);
}

bool is_misuse(const std::exception_ptr& failure) {
    try {
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
        return dynamic_cast<const Misuse*>(&error) != nullptr;
    }
}

} // namespace

Member::Member(engine::Engine& engine, const std::shared_ptr<const PhaserState>& phaser,
               Duration timeout, Done done)
    : Attendance{engine,
                 {.object = phaser->object,
                  .lease = phaser->options.lease,
                  .first = &phaser_verbs::join,
                  .first_fields = phaser->declaration,
                  .again = &phaser_verbs::renew,
                  .again_fields = {},
                  .forget = &phaser_verbs::quit},
                 timeout,
                 std::move(done)},
      phaser_{phaser}, object_{phaser->object},
      hooked_{static_cast<bool>(phaser->options.on_advance)} {}

void Member::refresh() {
    standing_ ? ask(phaser_verbs::renew, hook_report()) : Attendance::refresh();
}

void Member::on_answer(const engine::Answer& answer) {
    if (!standing_) {
        on_answer_to_join(answer);
        return;
    }
    if (is_standing(answer)) {
        extend_hold(answer);
    }
    heed(answer);
    // If another party is dropped the hook may fall to this one, and the push may be lost.
    if (hooked_ && valid() && answer.is("member") && answer.number(1) > answer.number(2)) {
        keep_waiting(lease());
    }
}

void Member::on_answer_to_join(const engine::Answer& answer) {
    if (answer.is("passed")) {
        fate_ = read_verdict(object(), answer);
    }
    if (!answer.is("member") || answer.pushed) {
        Attendance::on_answer(answer);
        return;
    }
    due_ = answer.number(1);
    standing_ = take_up(answer);
    if (standing_) {
        complete(open_at(due_));
    }
}

void Member::heed(const engine::Answer& state) {
    if (state.is("act") && valid()) {
        run_hook(state);
    } else if (state.is("deregistered") && valid()) {
        end_hold(nullptr);
    } else if (!is_standing(state)) {
        end(read_verdict(object(), state));
    }
}

std::shared_ptr<engine::Wait> Member::start_wait(bool arrives, Duration timeout, Done done) {
    if (!valid() || quitting_) {
        done(fate());
        return nullptr;
    }
    if (!arrives && !arrived_) {
        done(object().error<Misuse>("this party would wait for itself; arrive first"));
        return nullptr;
    }
    const std::int64_t phase = *(arrived_ = arrives ? due() : arrived_);
    // The arrival is repeated even by a plain wait, as it may never have reached the server.
    const auto fields =
        redis::Fields{}.add("phase", phase).add("member", static_cast<std::int64_t>(subject()));
    auto wait = engine().start<Attendance>(
        Agenda::repeating(object_, phaser_verbs::wait, fields, phaser_verbs::forget), timeout,
        [member = self(), phase, done = std::move(done)](Outcome outcome) {
            member->on_arrival_ended(phase, outcome);
            // A frozen party must not take a phase that completed without it for its own.
            done(member->valid() && !member->hook_error_ ? std::move(outcome) : member->fate());
        });
    std::erase_if(waits_, [](const auto& earlier) { return earlier.expired(); });
    waits_.push_back(wait);
    ask_for_hook();
    return wait;
}

void Member::start_arrival(Done done) {
    const std::int64_t phase = *(arrived_ = due());
    call(phaser_verbs::arrive, redis::Fields{}.add("phase", phase),
         [member = self(), phase, done = std::move(done)](Outcome outcome) {
             if (const auto now = phase_in(outcome); now && !now->terminated) {
                 outcome = open_at(phase);
             }
             member->on_arrival_ended(phase, outcome);
             done(std::move(outcome));
         });
    ask_for_hook();
}

// The question travels with an arrival, so the last to arrive needs no further round trip.
void Member::ask_for_hook() {
    if (hooked_ && valid()) {
        recheck();
    }
}

void Member::start_deregistration(Done done) {
    call(phaser_verbs::deregister, {}, std::move(done));
}

void Member::call(const redis::Verb& verb, redis::Fields fields, Done done) {
    if (!valid() || quitting_) {
        done(fate());
        return;
    }
    engine::start_call(
        engine(), object_,
        {.verb = &verb, .key = object_, .subject = subject(), .fields = std::move(fields)},
        [member = self(), done = std::move(done)](const engine::Outcome<engine::Answer>& outcome) {
            const auto* const state = std::get_if<engine::Answer>(&outcome);
            if (state == nullptr) {
                done(std::get<std::exception_ptr>(outcome));
            } else if (state->is("early")) {
                done(read_verdict(member->object(), *state));
            } else {
                member->heed(*state);
                const bool counted = is_standing(*state) || state->is("deregistered");
                done(counted ? open_at(state->number(1)) : member->fate());
            }
        });
}

void Member::on_arrival_ended(std::int64_t phase, const Outcome& outcome) {
    const std::optional<Phase> now = phase_in(outcome);
    if (now && now->terminated) {
        end(outcome);
    } else if (now) {
        due_ = std::max(due(), phase + 1);
    } else if (const auto* const failure = std::get_if<std::exception_ptr>(&outcome)) {
        if (is_misuse(*failure)) {
            arrived_ = due() - 1;
        } else if (valid()) {
            recheck();
        }
    }
}

void Member::run_hook(const engine::Answer& call) {
    if (began_ >= call.number(1) || quitting_) {
        return;
    }
    began_ = call.number(1);
    acted_.reset();
    struct Result {
        std::string_view word = "failed";
        std::exception_ptr error;
    };
    const auto result = std::make_shared<Result>();
    engine().run_hook(
        [phaser = phaser_.lock(), member = self(), call, result] {
            member->hook_thread_ = std::this_thread::get_id();
            try {
                const Advance advance{call.number(1), call.number(2),
                                      static_cast<std::uint64_t>(call.number(3)),
                                      *member->standing_};
                result->word = phaser->options.on_advance(advance) ? "terminate" : "done";
            } catch (...) {
                result->error = std::current_exception();
            }
            member->hook_thread_ = std::thread::id{};
        },
        [this, result] { on_hook_returned(result->word, std::move(result->error)); });
}

// A hook that lost its lease may have returned early because of it, so it is not reported as done.
void Member::on_hook_returned(std::string_view outcome, std::exception_ptr error) {
    acted_ = valid() ? outcome : "failed";
    hook_error_ = std::move(error);
    if (quitting_ && holding()) {
        end_hold(nullptr);
    } else if (valid()) {
        refresh();
    }
    if (on_quit_) {
        std::exchange(on_quit_, nullptr)(true);
    }
}

std::exception_ptr Member::quit() {
    if (inherited()) {
        return nullptr;
    }
    engine().block<bool>([this](engine::Completion<bool> done) {
        quitting_ = true;
        const bool in_hook = began_ && !acted_;
        if (!in_hook && holding()) {
            end_hold(nullptr);
        }
        if (in_hook && hook_thread_ != std::this_thread::get_id()) {
            on_quit_ = std::move(done);
        } else {
            done(true);
        }
    });
    return hook_error_;
}

void Member::end(Outcome fate) {
    if (!fate_) {
        fate_ = std::move(fate);
    }
    if (valid()) {
        lose_hold();
    }
}

void Member::on_hold_ended(bool intact, engine::Completion<bool> /*confirm*/) {
    engine().submit(
        farewell(phaser_verbs::quit, hook_report().add("leave", intact ? "done" : "died")));
    retire();
    if (intact && !fate_) {
        fate_ = object().error<Stopped>("the registration was ended by its owner");
    }
    for (const auto& wait : std::exchange(waits_, {})) {
        if (const auto under_way = wait.lock()) {
            under_way->conclude(fate());
        }
    }
}

Outcome Member::fate() const {
    if (hook_error_) {
        return hook_error_;
    }
    return fate_ ? *fate_ : read_verdict(object(), {.text = "lost"});
}

redis::Fields Member::hook_report() const {
    return redis::Fields{}.add("began", began_).add("acted", acted_);
}

bool Member::inherited() const noexcept {
    return engine().inherited();
}

bool Member::valid() const noexcept {
    return standing_ && standing_->remaining() > redis::Span::zero();
}

std::stop_token Member::stop_token() const {
    if (standing_) {
        return standing_->stop_token();
    }
    const std::stop_source never_joined;
    never_joined.request_stop();
    return never_joined.get_token();
}

std::shared_ptr<Member> Member::self() {
    return std::static_pointer_cast<Member>(shared_from_this());
}

} // namespace latchkey::sync
