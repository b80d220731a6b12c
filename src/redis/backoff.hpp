#pragma once

#include "redis/clock.hpp"

#include <algorithm>
#include <cstdint>

namespace latchkey::redis {

/// `base` doubled `times` times, but at most `cap`.
[[nodiscard]] constexpr Span doubled(Span base, std::uint64_t times, Span cap) {
    for (; times > 0 && base < cap && base > Span::zero(); --times) {
        base = base > cap / 2 ? cap : base * 2;
    }
    return std::min(base, cap);
}

/// The pause before the next attempt to connect. The first is at once, since a server that closed
/// an idle connection is usually well. `noise` spreads clients that failed together.
[[nodiscard]] constexpr Span backoff(std::uint64_t failures, Span cap, std::uint64_t noise) {
    if (failures <= 1) {
        return Span::zero();
    }
    const Span full = doubled(std::chrono::milliseconds{10}, failures - 2, cap);
    return full - full / 2 * static_cast<int>(noise % 64) / 64;
}

} // namespace latchkey::redis
