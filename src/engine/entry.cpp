#include "engine/entry.hpp"

#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::engine {
namespace {

using namespace std::chrono_literals;
using redis::Clock;
using redis::Instant;
using redis::Span;

/// How much sooner than on the server a lease ends here. It covers the drift between the clocks,
/// and the time it takes to tell the holder.
Span margin(Span lease) {
    return std::max<Span>(lease / 20, std::min<Span>(lease / 5, 50ms));
}

Span renewal_interval(Span lease) {
    return lease / 3;
}

} // namespace

Entry::Entry(Engine& engine, std::shared_ptr<const Object> object, Duration lease)
    : engine_{engine}, object_{std::move(object)},
      lease_{std::chrono::ceil<std::chrono::milliseconds>(lease.value())},
      subject_{engine.next_subject()}, timer_{engine.loop(), [this] { on_timer(); }} {}

void Entry::send(const redis::Verb& verb, redis::Fields fields, std::chrono::milliseconds lease,
                 std::uint64_t subject) {
    ++replies_due_;
    engine_.submit({.verb = &verb,
                    .key = object_,
                    .subject = subject,
                    .lease = lease,
                    .fields = std::move(fields),
                    .recipient = weak_from_this(),
                    .patience = std::max<Span>(lease_ / 8, 25ms)});
}

void Entry::ask(const redis::Verb& verb, redis::Fields fields) {
    send(verb, std::move(fields), lease_, subject_);
}

void Entry::ask_anew(const redis::Verb& verb, redis::Fields fields) {
    send(verb, std::move(fields), lease_, engine_.next_subject());
}

void Entry::look(const redis::Verb& verb, redis::Fields fields) {
    send(verb, std::move(fields), 0ms, subject_);
}

redis::Request Entry::farewell(const redis::Verb& verb, redis::Fields fields) const {
    return {.verb = &verb,
            .key = object_,
            .subject = subject_,
            .fields = std::move(fields),
            .keep_until = Clock::now() + lease_};
}

void Entry::recheck() {
    recheck_due_ = replies_due_ > 0;
    if (recheck_due_) {
        router().hurry(object_->bucket); // the request may have been sent tacitly
    } else if (!retired_ && (!hold_ || (hold_is_live() && !hold_->abandoned_))) {
        refresh();
    }
}

// Replies and pushes come over two connections, so either can overtake the other. A push is news
// from after the request that it names, and from before any later one.
void Entry::on_reply(redis::Reply&& reply, const redis::Delivery& delivery) {
    --replies_due_;
    if (retired_ || (hold_ && !hold_is_live())) {
        return;
    }
    if (!hold_ && delivery.sent < delivery.usable_from) {
        keep_waiting(
            std::chrono::ceil<std::chrono::milliseconds>(delivery.usable_from - Clock::now()));
    } else if (delivery.sent > last_push_) {
        last_reply_ = delivery.sent;
        on_answer(Answer::from(std::move(reply), delivery));
    }
    if (recheck_due_) {
        recheck();
    }
}

void Entry::on_push(const Answer& answer) {
    if (answer.is("check") || hold_ || !engine_.trusts(answer, *object_, lease_)) {
        recheck();
    } else if (answer.delivery.sent >= last_reply_) {
        last_push_ = answer.delivery.sent;
        on_answer(answer);
    }
}

void Entry::on_failure(const redis::Failure& failure) {
    --replies_due_;
    if (hold_is_live()) {
        refresh_at(Clock::now() + renewal_interval(lease_) / 4);
    } else if (!hold_ && !retired_) {
        on_error(object_->error(failure));
    }
}

void Entry::refresh_at(Instant when) {
    timer_.set(hold_ ? std::min(when, deadline_) : when);
}

void Entry::on_timer() {
    if (hold_ && Clock::now() >= deadline_) {
        lose_hold();
        return;
    }
    refresh_at(redis::never);
    recheck();
}

Instant Entry::on_grid(Instant from, Span interval) {
    const Instant exact = from + interval;
    return exact - exact.time_since_epoch() % (interval / 16);
}

void Entry::set_waiting(bool waiting) {
    engine_.count_waits(static_cast<int>(waiting) -
                        static_cast<int>(std::exchange(waiting_, waiting)));
}

void Entry::keep_waiting(std::chrono::milliseconds within) {
    set_waiting(true);
    const Instant now = Clock::now();
    const Span interval = std::min(renewal_interval(lease_), engine_.recheck_interval());
    refresh_at(std::min(on_grid(now, interval), now + std::clamp(within, 0ms, lease_) + 1ms));
}

Instant Entry::deadline_after(const Answer& answer) const {
    return answer.delivery.sent + lease_ - margin(lease_);
}

bool Entry::is_fresh(const Answer& grant) const {
    return Clock::now() < grant.delivery.sent + lease_ / 2;
}

bool Entry::is_usable(const Answer& grant) const {
    return Clock::now() < deadline_after(grant);
}

std::shared_ptr<Hold> Entry::open_hold(std::uint64_t token, const Answer& grant) {
    set_waiting(false);
    deadline_ = deadline_after(grant);
    auto hold = pass_hold(token);
    refresh_at(on_grid(grant.delivery.sent, renewal_interval(lease_)));
    return hold;
}

std::shared_ptr<Hold> Entry::pass_hold(std::uint64_t token) {
    engine_.count_holds(1);
    if (engine_.observed()) {
        held_since_ = Clock::now();
        engine_.report(
            HoldBegan{.primitive = object_->kind, .name = object_->name, .token = token});
    }
    return hold_ = std::make_shared<Hold>(engine_, *this, token, deadline_);
}

void Entry::extend_hold(const Answer& renewal) {
    if (!hold_->extend(deadline_after(renewal))) {
        lose_hold();
        return;
    }
    deadline_ = std::max(deadline_, deadline_after(renewal));
    refresh_at(on_grid(renewal.delivery.sent, renewal_interval(lease_)));
}

void Entry::keep_hold() {
    refresh_at(on_grid(Clock::now(), renewal_interval(lease_)));
}

// A loss is reported when it is found, and not again when the holder lets go.
void Entry::report_end(const Hold& hold, bool lost) const {
    if (engine_.observed() && !hold.lost_) {
        engine_.report(HoldEnded{.primitive = object_->kind,
                                 .name = object_->name,
                                 .token = hold.token(),
                                 .duration = Clock::now() - held_since_,
                                 .lost = lost});
    }
}

void Entry::lose_hold() {
    timer_.cancel();
    hold_->deadline_ = Hold::ended;
    report_end(*hold_, true);
    hold_->lost_ = true;
    if (!hold_->stop_source_.stop_possible()) {
        end_hold(nullptr);
        return;
    }
    engine_.notify([source = hold_->stop_source_] { source.request_stop(); },
                   [hold = hold_] { hold->end(nullptr); });
}

void Entry::end_hold(Completion<bool> confirm) {
    const auto hold = std::exchange(hold_, nullptr);
    engine_.count_holds(-1);
    hold->entry_ = nullptr;
    const bool intact = Clock::now() < hold->deadline_.exchange(Hold::ended);
    hold->held_throughout_ = intact;
    report_end(*hold, !intact);
    // The holder noticed before the timer did, and other threads may be waiting for the signal.
    if (!intact && !std::exchange(hold->lost_, true) && hold->stop_source_.stop_possible()) {
        engine_.notify([source = hold->stop_source_] { source.request_stop(); }, [] {});
    }
    if (!intact && confirm) {
        std::exchange(confirm, nullptr)(false);
    }
    on_hold_ended(intact, std::move(confirm));
}

redis::Router& Entry::router() const {
    return engine_.router_;
}

void Entry::retire() {
    set_waiting(false);
    retired_ = true;
    timer_.cancel();
    engine_.forget(*this);
}

} // namespace latchkey::engine
