#pragma once

#include "engine/engine.hpp"
#include "engine/entry.hpp"

#include <exception>
#include <functional>
#include <utility>

namespace latchkey::engine {

/// The end of an entry's wait. The entry then asks once more, as only an answer tells "not yet"
/// from "no server". If none comes, `give_up` gets the error.
class Deadline {
public:
    Deadline(Engine& engine, Entry& entry, Duration timeout,
             std::function<void(std::exception_ptr)> give_up)
        : engine_{engine}, entry_{entry}, give_up_{std::move(give_up)},
          timer_{engine.loop(), [this] { on_timer(); }} {
        timer_.set(redis::from_now(timeout));
    }

    [[nodiscard]] bool passed() const { return passed_; }
    void cancel() { timer_.cancel(); }

private:
    void on_timer() {
        if (std::exchange(passed_, true)) {
            give_up_(engine_.unavailable(entry_.object()));
        } else {
            timer_.set(redis::Clock::now() + engine_.grace(entry_.object()));
            entry_.recheck();
        }
    }

    Engine& engine_;
    Entry& entry_;
    std::function<void(std::exception_ptr)> give_up_;
    redis::Timer timer_;
    bool passed_ = false;
};

} // namespace latchkey::engine
