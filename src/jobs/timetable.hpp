#pragma once

#include <latchkey/schedule.hpp>
#include <latchkey/timestamp.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::jobs {

/// Consecutive ticks.
struct Ticks {
    Timestamp first;
    Timestamp last;
    std::int64_t count = 1;

    friend bool operator==(const Ticks&, const Ticks&) = default;
};

/// A schedule as the server stores it: with every zone named, and the moment it took effect.
class Timetable {
public:
    static constexpr Timestamp never = Timestamp::max();

    /// Cron ticks are counted one by one, so counting stops here.
    static constexpr std::int64_t max_counted = 10'000;

    /// Throws `std::invalid_argument` if `schedule` is out of range.
    Timetable(const Schedule& schedule, Timestamp since);

    /// Reads `text()`. Throws `std::invalid_argument`, for instance for a zone that is not here.
    [[nodiscard]] static Timetable parse(std::string_view text, Timestamp since);

    /// One line per cron expression, as `cron ZONE EXPRESSION`; or `rate 1m`; or `delay 1m`.
    [[nodiscard]] std::string text() const;

    /// This one from `since` on, with each unstated zone taken from `stored`, if that has any.
    [[nodiscard]] Timetable succeeding(const Timetable* stored, Timestamp since) const;

    /// The first tick later than `time`, or `never`. A fixed delay has no ticks of its own.
    [[nodiscard]] Timestamp after(Timestamp time) const;

    /// The ticks later than `from` and up to `through`, in bounded time however many there are.
    [[nodiscard]] std::optional<Ticks> between(Timestamp from, Timestamp through) const;

    /// The tick of a fixed delay whose last run ended at `ended`; `never` for other schedules.
    [[nodiscard]] Timestamp after_run(std::optional<Timestamp> ended) const;

    [[nodiscard]] Timestamp since() const { return since_; }

    /// The zone to show `tick` in.
    [[nodiscard]] std::string_view zone_of(Timestamp tick) const;

private:
    std::vector<Cron> crons_;
    std::chrono::milliseconds period_{};
    std::chrono::milliseconds delay_{};
    Timestamp since_;
};

} // namespace latchkey::jobs
