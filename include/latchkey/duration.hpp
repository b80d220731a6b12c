#pragma once

#include <chrono>
#include <compare>
#include <string>
#include <string_view>

namespace latchkey {

/// A length of time. Any `std::chrono::duration` converts to it, and saturates where the standard
/// conversion would overflow, so `hours::max()` means "for ever" and not a moment in the past.
class Duration {
public:
    constexpr Duration() = default;

    template <class Rep, class Period>
    constexpr Duration(std::chrono::duration<Rep, Period> value) // NOLINT(*-explicit-*)
        : value_{saturate(std::chrono::duration<long double, std::nano>{value})} {}

    [[nodiscard]] static constexpr Duration forever() { return std::chrono::nanoseconds::max(); }

    /// The time from now until `deadline`; negative if that has passed.
    template <class Clock, class Unit>
    [[nodiscard]] static Duration until(std::chrono::time_point<Clock, Unit> deadline) {
        using Wide = std::chrono::duration<long double, std::nano>;
        return Wide{deadline.time_since_epoch()} - Wide{Clock::now().time_since_epoch()};
    }

    [[nodiscard]] constexpr std::chrono::nanoseconds value() const { return value_; }

    friend constexpr bool operator==(Duration, Duration) = default;
    friend constexpr std::strong_ordering operator<=>(Duration left, Duration right) {
        return left.value_.count() <=> right.value_.count();
    }

private:
    static constexpr std::chrono::nanoseconds
    saturate(std::chrono::duration<long double, std::nano> wide) {
        using std::chrono::nanoseconds;
        if (wide.count() >= static_cast<long double>(nanoseconds::max().count())) {
            return nanoseconds::max();
        }
        if (wide.count() > static_cast<long double>(nanoseconds::min().count())) {
            return std::chrono::duration_cast<nanoseconds>(wide);
        }
        return nanoseconds::min(); // also NaN
    }

    std::chrono::nanoseconds value_{};
};

/// Reads `500ms`, `10s`, `1m30s`, `2h`, `7d` or a bare number of seconds; fractions are allowed.
/// Too large a value saturates. Throws `std::invalid_argument` for anything else.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// Writes a duration the way `parse_duration` reads it, to the millisecond.
[[nodiscard]] std::string to_string(Duration duration);

} // namespace latchkey
