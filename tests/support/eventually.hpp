#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace latchkey::test {

/// How long a test waits for something that must happen. Only a failing test waits this long.
inline constexpr std::chrono::seconds patience{20};

/// True as soon as `condition()` is; false if `timeout` passes first.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition, std::chrono::nanoseconds timeout = patience) {
    using std::chrono::milliseconds;
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    for (milliseconds pause{1}; !condition(); pause = std::min(2 * pause, milliseconds{20})) {
        if (std::chrono::steady_clock::now() >= deadline) {
            return false;
        }
        std::this_thread::sleep_for(pause);
    }
    return true;
}

/// True if `condition()` holds at every look for the whole of `period`.
template <class Condition>
[[nodiscard]] bool throughout(std::chrono::nanoseconds period, Condition condition) {
    return !eventually([&] { return !condition(); }, period);
}

} // namespace latchkey::test
