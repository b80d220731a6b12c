#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>

namespace latchkey::jobs {

/// The clock readings that a cron expression matches. It knows nothing of zones.
struct CronFields {
    using Values = std::bitset<64>;

    Values seconds;
    Values minutes;
    Values hours;
    Values months;

    Values days;
    Values days_before_last; // `L` is 0
    Values nearest_weekdays;
    bool last_weekday = false;

    /// For each day of the week from Sunday, which of its occurrences in the month: 1 to 5, and
    /// `last_occurrence`.
    std::array<std::bitset<6>, 7> weekdays;
    static constexpr std::size_t last_occurrence = 0;

    bool either_day_field = false;
    bool wildcard_time = false;

    /// The expression with single spaces.
    std::string text;
};

/// Throws `std::invalid_argument` with the field and the cause.
[[nodiscard]] CronFields parse_cron(std::string_view expression);

} // namespace latchkey::jobs
