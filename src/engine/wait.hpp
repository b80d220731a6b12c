#pragma once

#include <exception>
#include <functional>
#include <variant>

namespace latchkey::engine {

template <class Value>
using Outcome = std::variant<std::exception_ptr, Value>;

/// Called once, under the loop's lock, so it must only pass the outcome on.
template <class Value>
using Completion = std::function<void(Outcome<Value>)>;

/// Something under way that ends by calling a completion. It knows nothing of threads, so blocking
/// and asynchronous callers share it.
class Wait {
public:
    virtual ~Wait() = default;

    /// Asks it to end soon, as a rule with `Stopped`. Harmless once it has ended.
    virtual void stop() = 0;
};

} // namespace latchkey::engine
