#pragma once

#include <latchkey/duration.hpp>

#include <algorithm>
#include <chrono>
#include <ctime>

namespace latchkey::redis {

/// Monotonic, and unlike `steady_clock` it runs through suspend, as the server's clock does.
struct Clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<Clock>;

    static time_point now() noexcept {
        timespec time{};
        clock_gettime(CLOCK_BOOTTIME, &time);
        return time_point{std::chrono::seconds{time.tv_sec} + duration{time.tv_nsec}};
    }
};

using Instant = Clock::time_point;
using Span = Clock::duration;

inline constexpr Instant never = Instant::max();

/// Saturates at `never`.
inline Instant from_now(Duration duration) noexcept {
    const Instant now = Clock::now();
    return duration.value() >= never - now ? never : now + std::max(duration.value(), Span::zero());
}

} // namespace latchkey::redis
