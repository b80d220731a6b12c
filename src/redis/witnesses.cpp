#include "redis/witnesses.hpp"

#include <utility>

namespace latchkey::redis {

Witnesses::Witnesses(const Session& session, const Locator& locator)
    : session_{session}, locator_{locator},
      turn_{session.loop, [this] { std::exchange(question_, nullptr)(); }} {}

void Witnesses::ask(const Endpoint& primary, const std::string& run_id,
                    std::function<void(bool)> done) {
    constexpr std::chrono::milliseconds least_pause{200};
    if (poll_ || turn_.pending()) {
        return;
    }
    question_ = [this, primary, run_id, done = std::move(done)] {
        asked_ = Clock::now();
        poll_ = locator_.vouch(primary, run_id, [this, done](bool named) {
            poll_.reset();
            vouched_ = named ? asked_ : Instant{};
            done(named);
        });
    };
    turn_.set(asked_ + least_pause);
}

bool Witnesses::have_vouched() const {
    return Clock::now() < vouched_ + 2 * witness_patience(session_);
}

void Witnesses::forget() {
    turn_.cancel();
    poll_.reset();
    vouched_ = {};
}

} // namespace latchkey::redis
