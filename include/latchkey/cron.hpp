#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace latchkey {

/// A cron expression in a time zone. Immutable, and cheap to copy.
///
///     six fields, as in Spring:     second minute hour day-of-month month day-of-week
///     five fields, as in crontab:          minute hour day-of-month month day-of-week
///     macros:                       @yearly @annually @monthly @weekly @daily @midnight @hourly
///
/// A field is a list of `*`, `5`, `1-5`, `*/15`, `5/15` or `1-30/2`. Months and weekdays have
/// three-letter names in any case, and Sunday is 0 or 7. The day fields also take:
///
///     ?      any day                          15W    the weekday nearest the 15th, in its month
///     L      the last day of the month        LW     the last weekday of the month
///     L-3    three days before that           5L     the last Friday;  5#2  the second Friday
///
/// With six fields a day must match both day fields. With five it may match either, unless one of
/// them starts with `*`.
///
/// When clocks change, a job with a wildcard hour or minute keeps its pace: it runs whenever the
/// clock shows a matching time. Any other job runs once: at the moment of the change if its time is
/// skipped, and the first time round if its time is repeated.
class Cron {
public:
    /// `zone` is an IANA name such as `Asia/Seoul`; the default is the machine's. Throws
    /// `std::invalid_argument` for a malformed expression, one that names no real date, or an
    /// unknown zone.
    explicit Cron(std::string_view expression, std::string_view zone = {});

    /// The first tick that is later than `time`. Empty if there is none before the year 10000.
    template <class Unit>
    [[nodiscard]] std::optional<std::chrono::sys_seconds>
    next(std::chrono::sys_time<Unit> time) const {
        return next_after(std::chrono::floor<std::chrono::seconds>(time));
    }

    /// As given, with single spaces between its fields.
    [[nodiscard]] const std::string& expression() const noexcept;

    /// The stated zone, or else the machine's.
    [[nodiscard]] const std::string& zone() const noexcept;
    [[nodiscard]] bool zone_is_stated() const noexcept;

private:
    struct Parsed;

    [[nodiscard]] std::optional<std::chrono::sys_seconds>
    next_after(std::chrono::sys_seconds time) const;

    std::shared_ptr<const Parsed> parsed_;
};

} // namespace latchkey
