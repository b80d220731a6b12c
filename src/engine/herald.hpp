#pragma once

#include "engine/callbacks.hpp"

#include <latchkey/duration.hpp>
#include <latchkey/observer.hpp>

#include <memory>

namespace latchkey::engine {

/// Carries events to an observer in order, and never makes their sender wait for it.
class Herald {
public:
    /// `patience` is how long `flush` and `finish` wait for a backlog.
    Herald(Observer observer, Duration patience);

    /// Spares frequent events the start of a thread. Throws `std::system_error`.
    void keep_a_thread() { thread_.keep_a_thread(); }
    void lean_on(const Callbacks& helper) { thread_.lean_on(helper); }
    [[nodiscard]] bool includes_this_thread() const { return thread_.includes_this_thread(); }

    /// With or without the loop's lock.
    void post(ClientEvent event);

    void flush() const;
    /// After this the observer is not called again, and has returned unless it is the caller.
    void finish();

private:
    struct Backlog;

    std::shared_ptr<Backlog> backlog_;
    Duration patience_;
    Callbacks thread_{1, "latchkey-events"};
};

} // namespace latchkey::engine
