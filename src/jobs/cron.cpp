#include <latchkey/cron.hpp>

#include "jobs/cron_fields.hpp"
#include "jobs/zone.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace latchkey {
namespace {

using cctz::civil_day;
using cctz::civil_hour;
using cctz::civil_minute;
using cctz::civil_month;
using cctz::civil_second;
using jobs::CronFields;
using std::chrono::sys_seconds;
using namespace std::chrono_literals;

constexpr cctz::year_t last_year = 9999;

/// The longest that a date can take to return to a day of the week: 29 February, across 2100.
constexpr cctz::year_t calendar_cycle = 40;

constexpr int sunday = 0;
constexpr int saturday = 6;

bool has(const CronFields::Values& values, int value) {
    return values[static_cast<std::size_t>(value)];
}

/// How far it is from `value` to the next of `values`, or else to `end`.
int distance_to_next(const CronFields::Values& values, int value, int end) {
    return std::min(std::countr_zero(values.to_ullong() >> value), end - value);
}

int weekday_of(civil_day day) {
    return (static_cast<int>(cctz::get_weekday(day)) + 1) % 7;
}

/// The Monday to Friday that is nearest to a day, without leaving its month.
int weekday_nearest(civil_month month, int day, int last_day) {
    switch (weekday_of(civil_day{month} + (day - 1))) {
    case saturday:
        return day == 1 ? 3 : day - 1;
    case sunday:
        return day == last_day ? day - 2 : day + 1;
    default:
        return day;
    }
}

bool matches_day_of_month(const CronFields& fields, civil_day date, int last_day) {
    const int day = date.day();
    if (has(fields.days, day) || has(fields.days_before_last, last_day - day)) {
        return true;
    }
    for (int named = std::max(day - 2, 1); named <= std::min(day + 2, last_day); ++named) {
        const bool wanted =
            has(fields.nearest_weekdays, named) || (fields.last_weekday && named == last_day);
        if (wanted && weekday_nearest(civil_month{date}, named, last_day) == day) {
            return true;
        }
    }
    return false;
}

bool matches_day_of_week(const CronFields& fields, civil_day date, int last_day) {
    const auto& occurrences = fields.weekdays.at(static_cast<std::size_t>(weekday_of(date)));
    return occurrences[static_cast<std::size_t>(date.day() + 6) / 7] ||
           (occurrences[CronFields::last_occurrence] && date.day() + 7 > last_day);
}

bool matches_day(const CronFields& fields, civil_day date) {
    const int last_day = (civil_day{civil_month{date} + 1} - 1).day();
    const bool by_month = matches_day_of_month(fields, date, last_day);
    const bool by_week = matches_day_of_week(fields, date, last_day);
    return fields.either_day_field ? by_month || by_week : by_month && by_week;
}

/// The first matching clock reading from `time` on, up to the end of `final_year`.
std::optional<civil_second> first_reading(const CronFields& fields, civil_second time,
                                          cctz::year_t final_year) {
    while (time.year() <= final_year) {
        if (!has(fields.months, time.month())) {
            time = civil_month{time} + 1;
        } else if (!matches_day(fields, civil_day{time})) {
            time = civil_day{time} + 1;
        } else if (const int hours = distance_to_next(fields.hours, time.hour(), 24); hours > 0) {
            time = civil_hour{time} + hours;
        } else if (const int minutes = distance_to_next(fields.minutes, time.minute(), 60);
                   minutes > 0) {
            time = civil_minute{time} + minutes;
        } else if (const int seconds = distance_to_next(fields.seconds, time.second(), 60);
                   seconds > 0) {
            time += seconds;
        } else {
            return time;
        }
    }
    return std::nullopt;
}

/// Each matching reading counts once: at the change if it is skipped, and at first if repeated.
std::optional<sys_seconds> next_fixed_time(const CronFields& fields, const cctz::time_zone& zone,
                                           sys_seconds after, cctz::year_t final_year) {
    auto reading = first_reading(fields, cctz::convert(after, zone) + 1, final_year);
    while (reading && cctz::convert(*reading, zone) <= after) {
        reading = first_reading(fields, *reading + 1, final_year);
    }
    return reading.transform([&](civil_second time) { return cctz::convert(time, zone); });
}

/// Every moment counts at which the clock shows a matching reading.
std::optional<sys_seconds> next_at_pace(const CronFields& fields, const cctz::time_zone& zone,
                                        sys_seconds after, cctz::year_t final_year) {
    for (sys_seconds from = after + 1s;;) {
        const civil_second shown = cctz::convert(from, zone);
        const auto reading = first_reading(fields, shown, final_year);
        if (!reading) {
            return std::nullopt;
        }
        cctz::time_zone::civil_transition change;
        if (!zone.next_transition(from, &change) || *reading < change.from) {
            return from + std::chrono::seconds{*reading - shown};
        }
        from += std::chrono::seconds{change.from - shown};
    }
}

} // namespace

struct Cron::Parsed {
    CronFields fields;
    std::string zone_name;
    cctz::time_zone zone;
    bool zone_is_stated;
};

Cron::Cron(std::string_view expression, std::string_view zone) {
    CronFields fields = jobs::parse_cron(expression);
    if (!first_reading(fields, civil_second{2000}, 2000 + calendar_cycle)) {
        throw std::invalid_argument{
            fmt::format("bad cron expression {}: no date matches it, so it would never run",
                        quote(expression))};
    }
    const std::string name = zone.empty() ? jobs::machine_zone() : std::string{zone};
    parsed_ = std::make_shared<const Parsed>(
        Parsed{std::move(fields), name, jobs::load_zone(name), !zone.empty()});
}

std::optional<sys_seconds> Cron::next_after(sys_seconds time) const {
    const cctz::year_t year = cctz::convert(time, parsed_->zone).year();
    if (year > last_year) {
        return std::nullopt;
    }
    const auto find = parsed_->fields.wildcard_time ? next_at_pace : next_fixed_time;
    return find(parsed_->fields, parsed_->zone, time, std::min(year + calendar_cycle, last_year));
}

const std::string& Cron::expression() const noexcept {
    return parsed_->fields.text;
}

const std::string& Cron::zone() const noexcept {
    return parsed_->zone_name;
}

bool Cron::zone_is_stated() const noexcept {
    return parsed_->zone_is_stated;
}

} // namespace latchkey
