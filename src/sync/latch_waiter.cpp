#include "sync/latch_waiter.hpp"

#include "engine/engine.hpp"

namespace latchkey::sync {

LatchWaiter::LatchWaiter(engine::Engine& engine, Agenda agenda, Duration timeout,
                         engine::Completion<Verdict> done)
    : Attendance{engine, std::move(agenda), timeout,
                 [this, done = std::move(done)](engine::Outcome<Verdict> outcome) {
                     give_up_seat();
                     done(std::move(outcome));
                 }},
      seats_{engine.shared<Seats>()} {}

void LatchWaiter::on_answer(const engine::Answer& answer) {
    // It has overtaken a reply, which others may need before they can be told.
    if (answer.is("passed") && answer.pushed && has_replies_due()) {
        recheck();
        return;
    }
    if (answer.is("waiting") && !answer.pushed) {
        take_seat(answer.number(2));
    }
    Attendance::on_answer(answer);
    if (answer.is("passed")) {
        tell_others(answer.number(1));
    }
}

void LatchWaiter::take_seat(std::int64_t round) {
    give_up_seat();
    seat_ = seats_.emplace(Round{object().text, round}, this);
}

void LatchWaiter::give_up_seat() {
    if (const auto seat = std::exchange(seat_, std::nullopt)) {
        seats_.erase(*seat);
    }
}

void LatchWaiter::tell_others(std::int64_t round) {
    const Round passed{object().text, round};
    // Each gives up its seat as it ends.
    for (auto seat = seats_.lower_bound(passed); seat != seats_.end() && seat->first == passed;
         seat = seats_.lower_bound(passed)) {
        seat->second->conclude(Verdict{.passed = Arrival{}});
    }
}

} // namespace latchkey::sync
