#include "sync/ticket.hpp"

#include "engine/call.hpp"
#include "engine/engine.hpp"
#include "scripts/holds.hpp"
#include "sync/line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace latchkey::sync {
namespace {

/// The bounds of a turn, and so of how long it keeps other processes waiting.
constexpr std::int64_t max_holds_per_turn = 128;
constexpr std::chrono::milliseconds max_turn{5};

/// `lock` is `acquire` for a request that the script's short cut can grant.
constexpr redis::Verb lock_verb{.script = &scripts::holds, .name = "lock", .grants = true};
constexpr redis::Verb acquire_verb{.script = &scripts::holds, .name = "acquire", .grants = true};
constexpr redis::Verb renew_verb{.script = &scripts::holds, .name = "renew"};
constexpr redis::Verb downgrade_verb{.script = &scripts::holds, .name = "downgrade"};
constexpr redis::Verb release_verb{.script = &scripts::holds, .name = "release"};
constexpr redis::Verb hand_over_verb{.script = &scripts::holds, .name = "release", .wakes = true};
constexpr redis::Verb quiet_release_verb{
    .script = &scripts::holds, .name = "release", .unhurried = true};

/// For a hold that was valid until its release was sent.
bool lasted(const engine::Outcome<engine::Answer>& outcome) {
    const auto* const answer = std::get_if<engine::Answer>(&outcome);
    return answer == nullptr || answer->is("released") ||
           (answer->is("gone") && answer->delivery.repeated);
}

} // namespace

Ticket::Ticket(engine::Engine& engine, std::shared_ptr<Line> line)
    : Entry{engine, line->claim().object, line->claim().options.lease}, line_{std::move(line)},
      renews_{line_->claim().options.renew} {}

Ticket* Ticket::behind(const engine::Hold& hold) {
    return dynamic_cast<Ticket*>(hold.entry());
}

void Ticket::refresh() {
    const Claim& claim = line_->claim();
    if (holding()) {
        const redis::Verb& verb = downgraded_ ? downgrade_verb : renew_verb;
        renews_ ? ask(verb) : look(verb);
        return;
    }
    redis::Fields fields = claim.declaration();
    fields.add("fair", claim.options.fair).add("try", line_->only_tries());
    if (claim.weight != 1) {
        fields.add("weight", claim.weight);
    }
    if (line_->crowded()) {
        fields.add("span", max_holds_per_turn);
    }
    if (claim.value) {
        fields.add("value", std::string_view{*claim.value});
    }
    const bool plain = claim.kind == Claim::Kind::mutex && !claim.is_shared() && !line_->crowded();
    ask(plain ? lock_verb : acquire_verb, std::move(fields));
}

void Ticket::downgrade() {
    downgraded_ = true;
    holds_left_ = 0; // the next in line wants to write
    recheck();
}

void Ticket::stop_renewing() {
    renew_until_ = redis::Clock::now();
    recheck();
}

void Ticket::cancel() {
    engine().submit(farewell(was_queued_ ? hand_over_verb : quiet_release_verb));
    retire();
}

void Ticket::on_answer(const engine::Answer& answer) {
    if (holding()) {
        on_renewal(answer);
    } else if (answer.is("granted")) {
        on_grant(answer);
    } else if (answer.pushed) {
        recheck();
    } else if (answer.is("queued")) {
        was_queued_ = true;
        confirming_ = false;
        keep_waiting(std::chrono::milliseconds{answer.number(1)});
        line_->set_capacity(answer.number(2));
    } else if (answer.is("revoked")) {
        cancel();
        line_->on_void(*this);
    } else {
        retire();
        line_->on_refused(*this,
                          answer.is("busy") ? engine::Outcome<Grant>{Grant{}} : refusal(answer));
    }
}

void Ticket::on_grant(const engine::Answer& grant) {
    // A fixed lease has to start now, and not when the waiter last asked.
    const bool inherits_time = grant.pushed && !line_->claim().options.renew;
    if (inherits_time || (!is_fresh(grant) && (grant.pushed || !confirming_))) {
        confirming_ = true;
        recheck();
        return;
    }
    granted_token_ = grant.number(1);
    const std::int64_t span = grant.number(2);
    line_->add_tokens(static_cast<std::uint64_t>(granted_token_), span);
    if (!is_usable(grant) || !line_->has_token()) {
        cancel();
        line_->on_void(*this);
        return;
    }
    holds_left_ = static_cast<int>(span) - 1;
    turn_ends_ = redis::Clock::now() + max_turn;
    line_->on_granted(*this, open_hold(line_->take_token(), grant), grant.number(3));
}

// A request to be granted can still be under way when a pushed grant is taken up.
void Ticket::on_renewal(const engine::Answer& answer) {
    const bool same_grant = answer.is("granted") && answer.number(1) == granted_token_;
    if (!answer.is("held") && !same_grant) {
        lose_hold();
    } else if (renews_) {
        renews_ = answer.delivery.sent < renew_until_;
        extend_hold(
            {.text = {}, .delivery = {.sent = std::min(answer.delivery.sent, renew_until_)}});
    } else {
        keep_hold();
    }
}

void Ticket::on_error(std::exception_ptr error) {
    cancel();
    line_->on_refused(*this, std::move(error));
}

void Ticket::on_hold_ended(bool intact, engine::Completion<bool> confirm) {
    if (intact && !confirm && holds_left_ > 0 && line_->has_token() && line_->has_waiters() &&
        redis::Clock::now() < turn_ends_) {
        --holds_left_;
        line_->serve(pass_hold(line_->take_token()));
        return;
    }
    if (confirm) {
        engine::start_call(
            engine(), line_->claim().object, farewell(release_verb),
            [confirm = std::move(confirm)](const auto& outcome) { confirm(lasted(outcome)); });
        retire();
    } else {
        cancel();
    }
    line_->on_turn_ended();
}

std::exception_ptr Ticket::refusal(const engine::Answer& answer) const {
    if (!answer.is("too_many")) {
        return object().refusal(answer);
    }
    const auto problem =
        fmt::format("{} permits were asked for, and it {} {}; ask for fewer", line_->claim().weight,
                    was_queued_ ? "has shrunk to" : "has", answer.number(1));
    return was_queued_ ? object().error<Misconfigured>(problem)
                       : object().error<std::invalid_argument>(problem);
}

} // namespace latchkey::sync
