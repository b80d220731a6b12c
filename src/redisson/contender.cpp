#include "redisson/contender.hpp"

#include "engine/overtime.hpp"

#include <algorithm>
#include <ranges>

namespace latchkey::redisson {

Contender::Contender(engine::Engine& engine, std::shared_ptr<const Object> object, Duration lease,
                     std::int64_t amount, Duration timeout)
    : Entry{engine, object, lease}, target_{std::move(object)}, amount_{amount},
      deadline_{engine.loop(), [this] { on_deadline(); }}, last_try_{timeout <= Duration{}} {
    deadline_.set(redis::from_now(last_try_ ? engine.settings().request_timeout : timeout));
    Line& line = enter_line();
    (line.awake.empty() ? line.awake : line.asleep).emplace(subject(), this);
}

Contender::Line& Contender::enter_line() {
    line_ = engine().shared<Lines>().try_emplace({target_->kind, target_->text, amount_}).first;
    return line_->second;
}

void Contender::leave_line() {
    const Line& line = line_->second;
    if (line.awake.empty() && line.pauses == 0) {
        engine().shared<Lines>().erase(line_);
    }
}

// It listens from before it asks, since a message can overtake the reply.
void Contender::refresh() {
    if (!waiting_) {
        return;
    }
    const Line& line = line_->second;
    if (last_try_ || (line.pauses == 0 && line.awake.contains(subject()))) {
        router().topics().add(target_->topic, *this);
        try_once();
    }
}

void Contender::subscribe() {
    router().subscribe(target_->topic);
}

void Contender::on_busy(std::chrono::milliseconds changes_within) {
    Line& line = line_->second;
    if (last_try_) {
        fail(nullptr, 1);
    } else if (line.awake.begin()->second == this) {
        subscribe();
        keep_waiting(changes_within);
    } else {
        line.asleep.insert(line.awake.extract(subject()));
        router().topics().remove(target_->topic, *this);
    }
}

void Contender::end_wait(std::size_t room) {
    waiting_ = false;
    deadline_.cancel();
    Line& line = line_->second;
    line.awake.erase(subject());
    line.asleep.erase(subject());
    while (line.awake.size() < std::max<std::size_t>(room, 1) && !line.asleep.empty()) {
        line.awake.insert(line.asleep.extract(line.asleep.begin())).position->second->recheck();
    }
    leave_line();
}

void Contender::fail(std::exception_ptr error, std::size_t room) {
    end_wait(room);
    give_up(std::move(error));
}

void Contender::stop() {
    if (waiting_) {
        fail(engine::Engine::stopped(object()), 1);
    }
}

// What refuses one refuses all, and each asking in turn could take a timeout apiece.
void Contender::on_error(std::exception_ptr error) {
    waiting_ ? fail(std::move(error), everyone) : settle();
}

void Contender::on_deadline() {
    if (!waiting_) {
        settle();
    } else if (!std::exchange(last_try_, true)) {
        deadline_.set(redis::Clock::now() + engine().grace(object()));
        recheck();
    } else if (const auto more = engine::overtime(engine(), object(), lease()); more.index() == 0) {
        fail(std::get<0>(more), 1);
    } else {
        deadline_.set(std::get<1>(more));
    }
}

void Contender::pause_line() {
    pausing_ = true;
    ++enter_line().pauses;
}

void Contender::end() {
    if (pausing_) {
        Line& line = line_->second;
        --line.pauses;
        std::ranges::for_each(std::views::values(line.awake), &Contender::recheck);
        leave_line();
    }
    deadline_.cancel();
    router().topics().remove(target_->topic, *this);
    retire();
}

} // namespace latchkey::redisson
