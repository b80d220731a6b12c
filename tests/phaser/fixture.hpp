#pragma once

#include "library/fixture.hpp"

#include <ostream>
#include <utility>

namespace latchkey {

inline void PrintTo(const Phase& phase, std::ostream* out) {
    *out << "phase " << phase.number << (phase.terminated ? ", terminated" : "");
}

inline void PrintTo(const PhaserStatus& status, std::ostream* out) {
    PrintTo(status.phase, out);
    *out << ", " << status.arrived << " of " << status.registered << " arrived";
}

} // namespace latchkey

namespace latchkey::test {

class PhaserFixture : public ::testing::Test {
protected:
    /// A party with a client of its own, whose lease outlasts the test unless it is stated.
    Registration join(PhaserOptions options = {}) const {
        options.lease = options.lease == default_lease ? long_lease : options.lease;
        return redis.client().phaser("steps", std::move(options)).join();
    }

    [[nodiscard]] bool comes_to(const PhaserStatus& status) const {
        return eventually([&] { return steps.status() == status; });
    }

    [[nodiscard]] static Background<Phase> start_arrival(const Registration& party) {
        return Background<Phase>{
            [&](const std::stop_token& stop) { return party.arrive_and_wait(stop); }};
    }

    /// Returns once the server has the observer.
    [[nodiscard]] Background<Phase> observe(std::int64_t phase) const {
        return redis.once_queued([&] {
            return Background<Phase>{
                [this, phase](const std::stop_token& stop) { return steps.wait(phase, stop); }};
        });
    }

    Deployment redis;
    Phaser steps = redis.client().phaser("steps");
};

} // namespace latchkey::test
