#include "sync/attendance.hpp"

#include "engine/engine.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace latchkey::sync {
namespace {

using redis::Clock;

struct Cause {
    std::string_view word;
    std::string_view sentence;
};

constexpr auto causes = std::to_array<Cause>({
    {"timeout", "a party timed out"},
    {"stopped", "a party was stopped"},
    {"died", "a party died or was cut off until its lease ended"},
    {"action", "its action failed"},
    {"hook", "its advance hook threw an exception"},
    {"hook_lost", "the party that ran its advance hook died or lost its lease"},
    {"cancelled", "it was cancelled"},
    {"reset", "it was reset"},
    {"expired", "it expired"},
    {"vanished", "it vanished, or was armed again, before this waiter learnt the outcome"},
    {"replaced", "a later arrival with the same id replaced this one"},
    {"spent", "it serves once, and all its parties have come"},
    {"forgotten", "the outcome of that generation is not known"},
    {"unknown", "it vanished, or this party's lease ended before it learnt the outcome"},
});

std::string explain_break(const engine::Object& object, const engine::Answer& answer) {
    const auto* const cause = std::ranges::find(causes, answer.word(1), &Cause::word);
    std::string text = "broken, because ";
    text += cause == causes.end() ? printable(answer.word(1)) : std::string{cause->sentence};
    if (!answer.word(2).empty()) {
        text += fmt::format(" (pid {} on {})", answer.number(2), printable(answer.host(3)));
    }
    return text + (object.kind == "latch" ? "; to use it again, set its count"
                                          : "; to use it again, reset it");
}

std::exception_ptr refusal(const engine::Object& object, const engine::Answer& answer) {
    if (answer.is("broken")) {
        return object.error<Broken>(explain_break(object, answer));
    }
    if (answer.is("ahead")) {
        return object.error<Misconfigured>(
            fmt::format("it is only at generation {}; arrive in that one first", answer.number(1)));
    }
    if (answer.is("reusable")) {
        return object.error<Misconfigured>(
            "it was declared as reusable, not as once; declare it alike, or use another name");
    }
    if (answer.is("hooked") || answer.is("unhooked")) {
        return object.error<Misconfigured>(
            fmt::format("it was created {} an advance hook; give all its parties one, or none",
                        answer.is("hooked") ? "with" : "without"));
    }
    if (answer.is("early")) {
        return object.error<Misuse>(fmt::format(
            "this party has arrived in phase {} already; wait for that to complete first",
            answer.number(1)));
    }
    if (answer.is("lost") || answer.is("deregistered")) {
        return object.error<LeaseLost>(
            "this party is no longer registered, and the others go on without it; join again");
    }
    return object.refusal(answer);
}

} // namespace

Agenda Agenda::repeating(std::shared_ptr<const engine::Object> object, const redis::Verb& wait,
                         const redis::Fields& fields, const redis::Verb& forget) {
    return {.object = std::move(object),
            .lease = default_lease,
            .first = &wait,
            .first_fields = fields,
            .again = &wait,
            .again_fields = fields,
            .forget = &forget};
}

void check_ordinal(const engine::Object& object, std::string_view what, std::int64_t number) {
    // Far more than can ever pass, and exact in the server's Lua.
    constexpr std::int64_t highest = std::int64_t{1} << 52U;
    if (number < 0 || number > highest) {
        throw std::invalid_argument{
            object.describe(fmt::format("{} must be from 0 to 2^52, not {}", what, number))};
    }
}

engine::Outcome<Verdict> read_verdict(const engine::Object& object, const engine::Answer& answer) {
    if (!answer.is("passed")) {
        return refusal(object, answer);
    }
    return Verdict{.passed = Arrival{.generation = answer.number(1), .index = answer.number(2)}};
}

engine::Answer request(engine::Engine& engine, const std::shared_ptr<const engine::Object>& object,
                       const redis::Verb& verb, const redis::Fields& fields,
                       std::initializer_list<std::string_view> expected) {
    engine::Answer answer = engine.call(object, verb, fields);
    if (!std::ranges::contains(expected, answer.word(0))) {
        std::rethrow_exception(refusal(*object, answer));
    }
    return answer;
}

Attendance::Attendance(engine::Engine& engine, Agenda agenda, Duration timeout,
                       engine::Completion<Verdict> done)
    : Entry{engine, agenda.object, agenda.lease}, agenda_{std::move(agenda)},
      done_{std::move(done)}, deadline_{engine.loop(), [this] { on_deadline(); }},
      timed_{timeout != Duration::forever()} {
    deadline_.set(redis::from_now(timeout));
}

void Attendance::refresh() {
    if (!std::exchange(asked_, true)) {
        ask(*agenda_.first, std::move(agenda_.first_fields));
        return;
    }
    redis::Fields fields = agenda_.again_fields;
    fields.add("round", round_).add("leave", leaving_).add("acted", acted_);
    ask(*agenda_.again, std::move(fields));
}

void Attendance::on_answer(const engine::Answer& answer) {
    if (holding()) {
        answer.is("act") ? extend_hold(answer) : lose_hold();
    } else if (acting_) {
        // The hold is lost, and `report` will fetch the verdict.
    } else if (answer.is("passed")) {
        finish(read_verdict(object(), answer));
    } else if (answer.is("act")) {
        on_call_to_act(answer);
    } else if (answer.pushed && !answer.is("broken")) {
        recheck();
    } else if (answer.is("waiting") || answer.is("filled")) {
        on_waiting(answer);
    } else if (answer.is("left")) {
        finish(stopping() ? engine::Outcome<Verdict>{engine::Engine::stopped(object())}
                          : Verdict{});
    } else {
        finish(refusal(object(), answer));
    }
}

void Attendance::on_waiting(const engine::Answer& answer) {
    if (answer.number(2) != 0) {
        round_ = answer.number(2);
    }
    if (answer.is("filled") && stopping()) {
        finish(engine::Engine::stopped(object()));
        return;
    }
    // It is too late to leave, and the wait goes on for as long as the server keeps answering.
    if (answer.is("filled") && leaving_) {
        deadline_.set(Clock::now() + lease());
    }
    keep_waiting(std::chrono::milliseconds{answer.number(1)});
}

void Attendance::on_call_to_act(const engine::Answer& answer) {
    if (acted_) {
        return; // an answer from before the report
    }
    if (auto hold = take_up(answer)) {
        complete(Verdict{.act = std::move(hold)});
    }
}

std::shared_ptr<engine::Hold> Attendance::take_up(const engine::Answer& grant) {
    if (!is_fresh(grant)) {
        recheck();
        return nullptr;
    }
    acting_ = true;
    deadline_.cancel();
    return open_hold(static_cast<std::uint64_t>(grant.number(1)), grant);
}

void Attendance::on_hold_ended(bool intact, engine::Completion<bool> confirm) {
    action_intact_ = intact;
    if (confirm) {
        confirm(true);
    }
}

// An action that lost its lease may have returned early because of it, so it does not count as
// done.
std::shared_ptr<engine::Wait> Attendance::report(bool succeeded, bool hurried,
                                                 engine::Completion<Verdict> done) {
    done_ = std::move(done);
    acting_ = false;
    acted_ = succeeded && action_intact_ ? "done" : "failed";
    if (timed_ || hurried || acted_ == "failed") {
        leaving_ = leaving_.value_or("timeout");
        deadline_.set(redis::from_now(engine().settings().request_timeout));
    }
    refresh();
    return std::static_pointer_cast<Attendance>(shared_from_this());
}

void Attendance::on_error(std::exception_ptr error) {
    if (!acting_) {
        finish(std::move(error));
    }
}

void Attendance::stop() {
    if (done_ && !stopping()) {
        leave("stopped");
    }
}

void Attendance::on_deadline() {
    if (!leaving_) {
        leave("timeout");
    } else {
        finish(stopping() ? engine::Engine::stopped(object()) : engine().unavailable(object()));
    }
}

void Attendance::leave(std::string_view cause) {
    constexpr redis::Span longest_stop = std::chrono::milliseconds{250};
    leaving_ = cause;
    deadline_.set(Clock::now() + (stopping() ? longest_stop : engine().grace(object())));
    refresh();
}

void Attendance::finish(engine::Outcome<Verdict> outcome) {
    deadline_.cancel();
    engine().submit(farewell(*agenda_.forget, redis::Fields{}.add("leave", leaving_)));
    retire();
    complete(std::move(outcome));
}

void Attendance::conclude(engine::Outcome<Verdict> outcome) {
    if (done_) {
        finish(std::move(outcome));
    }
}

void Attendance::complete(engine::Outcome<Verdict> outcome) {
    std::exchange(done_, nullptr)(std::move(outcome));
}

} // namespace latchkey::sync
