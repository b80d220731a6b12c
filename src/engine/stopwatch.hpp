#pragma once

#include "engine/engine.hpp"

#include <exception>

namespace latchkey::engine {

/// Times one wait for the observer, and does nothing if there is none.
class Stopwatch {
public:
    Stopwatch() = default;
    Stopwatch(Engine& engine, const Object& object) {
        if (engine.observed()) {
            engine_ = &engine;
            object_ = &object;
            started_ = redis::Clock::now();
        }
    }

    void on_result(bool succeeded) const {
        if (engine_ != nullptr) {
            report(succeeded ? WaitOutcome::succeeded : WaitOutcome::timed_out, {});
        }
    }
    void on_error(const std::exception_ptr& error) const;

    /// Returns what `wait` does, which `succeeded` judges.
    template <class Function, class Judge>
    [[nodiscard]] auto time(Function wait, Judge succeeded) const {
        try {
            auto result = wait();
            on_result(succeeded(result));
            return result;
        } catch (...) {
            on_error(std::current_exception());
            throw;
        }
    }

private:
    void report(WaitOutcome outcome, std::string error) const;

    Engine* engine_ = nullptr;
    const Object* object_ = nullptr;
    redis::Instant started_{};
};

} // namespace latchkey::engine
