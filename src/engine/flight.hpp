#pragma once

#include "engine/engine.hpp"

#include <latchkey/async.hpp>

#include <memory>
#include <optional>
#include <stop_token>

namespace latchkey::engine {

/// What a blocked thread is to a blocking call: it starts a `Wait`, passes a stop on to it, and
/// carries on when it has ended, but on the client's callback thread.
class Flight {
public:
    Flight() = default;
    Flight(const Flight&) = delete;
    Flight& operator=(const Flight&) = delete;
    virtual ~Flight() = default;

protected:
    /// Once, before the first `await`. Throws if the callback thread cannot be started.
    void board(Engine& engine, std::stop_token stop);

    /// Calls `begin(stop_requested)` under the lock. Its wait must end in `on_completion`, so this
    /// object may be gone when the call returns.
    template <class Begin>
    void await(Begin&& begin) {
        const redis::Loop::Guard guard{engine_->loop()};
        wait_ = std::forward<Begin>(begin)(stop_.stop_requested());
        engine_->driver().add_absentee();
    }

    /// Under the lock. It leads to `resume`.
    void on_completion();
    virtual void resume() = 0;

    /// Runs users' code that may take long, where it delays no callback.
    void run_aside(detail::Task action);

    [[nodiscard]] Engine& engine() const { return *engine_; }
    /// Before the engine may end.
    void disembark() { on_stop_.reset(); }

private:
    struct Stopper {
        Flight* flight;
        void operator()() const { flight->engine_->stop(flight->wait_); }
    };
    struct Lanes;

    Engine* engine_ = nullptr;
    Lanes* lanes_ = nullptr;
    std::weak_ptr<Wait> wait_;
    std::stop_token stop_;
    std::optional<std::stop_callback<Stopper>> on_stop_;
};

} // namespace latchkey::engine
