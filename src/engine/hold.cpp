#include "engine/hold.hpp"

#include "engine/engine.hpp"
#include "engine/entry.hpp"
#include "engine/joint_hold.hpp"

#include <utility>

namespace latchkey::engine {

// Whoever first sees the deadline pass writes `ended`, so a renewal that lands at that moment
// cannot bring back a lease that someone was told is over.
redis::Span Hold::remaining() noexcept {
    if (inherited()) {
        return {};
    }
    redis::Instant deadline = deadline_.load();
    while (true) {
        const redis::Instant now = redis::Clock::now();
        if (now < deadline) {
            return deadline - now;
        }
        if (deadline_.compare_exchange_weak(deadline, ended)) {
            return {};
        }
    }
}

bool Hold::extend(redis::Instant deadline) noexcept {
    redis::Instant old = deadline_.load();
    return redis::Clock::now() < old &&
           deadline_.compare_exchange_strong(old, std::max(old, deadline));
}

bool Hold::inherited() const noexcept {
    return engine_.inherited();
}

std::stop_token Hold::stop_token() {
    if (!inherited()) {
        const redis::Loop::Guard guard{engine_.loop()};
        if (!stop_source_.stop_possible() && !lost_) {
            stop_source_ = {};
        }
        if (stop_source_.stop_possible()) {
            return stop_source_.get_token();
        }
    }
    const std::stop_source stopped;
    stopped.request_stop();
    return stopped.get_token();
}

void Hold::end(Completion<bool> confirm) {
    if (const auto whole = whole_.lock()) {
        whole->on_loss_told();
    } else if (entry_ != nullptr) {
        entry_->end_hold(std::move(confirm));
    } else if (confirm) {
        confirm(held_throughout_);
    }
}

void Hold::release() noexcept {
    if (!inherited()) {
        const redis::Loop::Guard guard{engine_.loop()};
        if (!abandoned_) {
            end(nullptr);
        }
    }
}

bool Hold::release_and_confirm() {
    return !inherited() && engine_.block<bool>([this](Completion<bool> done) {
        end([this, done = std::move(done)](const Outcome<bool>& held) {
            done(held_throughout_ = std::get<bool>(held));
        });
    });
}

void Hold::abandon() noexcept {
    if (!inherited()) {
        const redis::Loop::Guard guard{engine_.loop()};
        abandoned_ = true;
    }
}

} // namespace latchkey::engine
