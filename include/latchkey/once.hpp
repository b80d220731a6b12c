#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/limits.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>

namespace latchkey {

struct OnceOptions {
    /// How long a dead runner keeps the others waiting.
    Duration lease = default_lease;

    /// How long a success is remembered. The default is until `Client::forget_once`.
    std::optional<Duration> keep{};
};

enum class OnceResult : std::uint8_t {
    /// This caller ran the function, and its success is recorded.
    ran,
    /// Another caller has succeeded.
    done,
    /// Another caller was still running it when the time was up.
    busy,
};

/// A parameter that refers to any function of no arguments, or of a `const Lease&`.
class OnceFunction {
public:
    template <class Function>
        requires std::invocable<Function&> || std::invocable<Function&, const Lease&>
    OnceFunction(Function&& function) // NOLINT(*-explicit-*, *-forwarding-reference-overload)
        : call_{[&function]([[maybe_unused]] const Lease& lease) {
              if constexpr (std::invocable<Function&>) {
                  static_cast<void>(function());
              } else {
                  static_cast<void>(function(lease));
              }
          }} {}

    void call(const Lease& lease) const { call_(lease); }

private:
    std::function<void(const Lease&)> call_;
};

} // namespace latchkey
