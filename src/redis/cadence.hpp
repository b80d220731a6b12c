#pragma once

#include "redis/clock.hpp"
#include "redis/stream.hpp"

#include <algorithm>

namespace latchkey::redis {

/// Notices a caller who follows each release with another request at once. The two can then leave
/// in one packet, which spares both ends half their wake-ups.
class Cadence {
public:
    /// How long a write is held back when the guess was wrong.
    static constexpr Span longest_hold = std::chrono::milliseconds{3};

    /// Call it for each write. `can_wait`: it is unhurried, and no other is under way.
    [[nodiscard]] Pace pace(bool can_wait, Instant now) {
        if (waiting_since_ != never) {
            streak_ = now - waiting_since_ < at_once ? std::min(streak_ + 1, habit) : 0;
        }
        waiting_since_ = can_wait ? now : never;
        return can_wait && streak_ == habit ? Pace::with_next : Pace::at_once;
    }

private:
    static constexpr Span at_once = std::chrono::microseconds{100};
    static constexpr int habit = 16;

    Instant waiting_since_ = never;
    int streak_ = 0;
};

} // namespace latchkey::redis
