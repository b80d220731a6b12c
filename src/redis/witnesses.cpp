#include "redis/witnesses.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {

using namespace std::chrono_literals;

Witnesses::Witnesses(const Session& session, const Locator& locator)
    : session_{session}, locator_{locator},
      turn_{session.loop, [this] { std::exchange(question_, nullptr)(); }} {}

void Witnesses::ask(const Endpoint& primary, const std::string& run_id,
                    std::function<void(bool)> done) {
    constexpr Span least_pause = 200ms;
    if (poll_ || turn_.pending()) {
        return;
    }
    question_ = [this, primary, run_id, done = std::move(done)] {
        asked_ = Clock::now();
        poll_ = locator_.vouch(primary, run_id, [this, done](bool named) {
            poll_.reset();
            // Distant witnesses take most of a second to ask, and some of their word must be left.
            const Span taken = std::min(Clock::now() - asked_, witness_patience(session_));
            good_until_ = named ? asked_ + std::max<Span>(1s, taken + 250ms) : Instant{};
            done(named);
        });
    };
    turn_.set(asked_ + least_pause);
}

bool Witnesses::have_vouched() const {
    return Clock::now() < good_until_;
}

void Witnesses::forget() {
    turn_.cancel();
    poll_.reset();
    good_until_ = {};
}

} // namespace latchkey::redis
