#include "engine/flight.hpp"

#include "engine/callbacks.hpp"

#include <utility>

namespace latchkey::engine {

struct Flight::Lanes {
    Lanes() {
        results.keep_a_thread();
        actions.lean_on(results);
    }

    Callbacks results{1};
    Callbacks actions{4};
};

void Flight::board(Engine& engine, std::stop_token stop) {
    engine_ = &engine;
    {
        const redis::Loop::Guard guard{engine.loop()};
        lanes_ = &engine.shared<Lanes>();
    }
    stop_ = std::move(stop);
    on_stop_.emplace(stop_, Stopper{this});
}

// Deferred, as a wait may end while it is being started, and `resume` may destroy this object.
void Flight::on_completion() {
    engine_->loop().defer([this] {
        wait_.reset();
        engine_->driver().remove_absentee();
        lanes_->results.post([this] { resume(); });
    });
}

void Flight::run_aside(detail::Task action) {
    lanes_->actions.post(std::move(action));
}

} // namespace latchkey::engine
