// Compares Cron with plain models that look at every second or every day. They take clock readings
// from the C library, so they share nothing with it.

#include <latchkey/cron.hpp>
#include <latchkey/timestamp.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace latchkey {
namespace {

using std::to_string;
using Ticks = std::vector<std::time_t>;

constexpr std::time_t hour = 3600;
constexpr std::time_t day = 24 * hour;

/// Makes the C library's local time that of a zone.
class LocalZone {
public:
    explicit LocalZone(const char* name) {
        ::setenv("TZ", name, 1); // NOLINT(concurrency-mt-unsafe)
        ::tzset();
    }
    LocalZone(const LocalZone&) = delete;
    LocalZone& operator=(const LocalZone&) = delete;
    ~LocalZone() { ::unsetenv("TZ"); } // NOLINT(concurrency-mt-unsafe)
};

std::time_t offset_at(std::time_t time) {
    std::tm local{};
    return ::localtime_r(&time, &local)->tm_gmtoff;
}

std::time_t start_of(int year) {
    return parse_rfc3339(to_string(year) + "-01-01T00:00:00Z").time_since_epoch().count() / 1000;
}

/// Cron's ticks in (from, to].
Ticks ticks_of(const Cron& cron, std::time_t from, std::time_t to) {
    Ticks ticks;
    for (auto tick = cron.next(std::chrono::sys_seconds{std::chrono::seconds{from}});
         tick && tick->time_since_epoch().count() <= to; tick = cron.next(*tick)) {
        ticks.push_back(tick->time_since_epoch().count());
    }
    return ticks;
}

struct Field {
    std::string text;
    std::uint64_t values = 0;

    [[nodiscard]] bool has(std::time_t value) const { return ((values >> value) & 1U) != 0; }
};

struct Date {
    int month;
    int day;
    int weekday;
    int month_length;

    [[nodiscard]] bool is_working_day(int other) const {
        const int its_weekday = (weekday + other - day + 35) % 7;
        return other >= 1 && other <= month_length && its_weekday != 0 && its_weekday != 6;
    }
    [[nodiscard]] bool is_working_day_nearest(int named) const {
        for (const int other : {named, named - 1, named + 1, named - 2, named + 2}) {
            if (is_working_day(other)) {
                return named <= month_length && other == day;
            }
        }
        return false;
    }
};

struct DayField {
    std::string text;
    std::function<bool(const Date&)> has;
};

class Dice {
public:
    explicit Dice(unsigned seed) : engine_{seed} {}

    int between(int low, int high) { return std::uniform_int_distribution{low, high}(engine_); }

    /// A wildcard, or a list of values and ranges that go no higher than `likely_max`.
    Field field(int min, int max, int likely_max) {
        Field made;
        const auto add = [&made](const std::string& text, int first, int last, int step) {
            made.text += (made.text.empty() ? "" : ",") + text;
            for (int value = first; value <= last; value += step) {
                made.values |= std::uint64_t{1} << value;
            }
        };
        if (between(0, 2) == 0) {
            const int step = between(1, 4);
            add(step == 1 ? "*" : "*/" + to_string(step), min, max, step);
            return made;
        }
        for (int terms = between(1, 2); terms > 0; --terms) {
            const int first = between(min, likely_max);
            const int last = between(first, std::min(first + 9, likely_max));
            const int step = between(1, 3);
            if (between(0, 1) == 0) {
                add("0" + to_string(first), first, first, 1);
            } else {
                add(to_string(first) + "-" + to_string(last) + "/" + to_string(step), first, last,
                    step);
            }
        }
        return made;
    }

    DayField day_of_month() {
        const int n = between(1, 31);
        switch (between(0, 5)) {
        case 0:
            return {n == 31 ? "L" : "L-" + to_string(n),
                    [n](const Date& date) { return date.day == date.month_length - n % 31; }};
        case 1:
            return {to_string(n) + "W",
                    [n](const Date& date) { return date.is_working_day_nearest(n); }};
        case 2:
            return {"LW", [](const Date& date) {
                        return date.is_working_day_nearest(date.month_length);
                    }};
        default:
            const Field days = field(1, 31, 31);
            return {days.text, [days](const Date& date) { return days.has(date.day); }};
        }
    }

    DayField day_of_week(bool crontab) {
        const int weekday = between(0, 7);
        const int nth = between(1, 5);
        switch (between(0, 4)) {
        case 0:
            return {to_string(weekday) + "L", [weekday](const Date& date) {
                        return date.weekday == weekday % 7 && date.day > date.month_length - 7;
                    }};
        case 1:
            return {to_string(weekday) + "#" + to_string(nth), [weekday, nth](const Date& date) {
                        return date.weekday == weekday % 7 && (date.day - 1) / 7 == nth - 1;
                    }};
        default:
            const Field days = field(crontab ? 0 : 1, 7, 7);
            return {days.text, [days](const Date& date) {
                        return days.has(date.weekday) || (date.weekday == 0 && days.has(7));
                    }};
        }
    }

private:
    std::mt19937 engine_;
};

/// Lives through each second after `start`, given what the clock shows then.
Ticks second_by_second(const Field& seconds, const Field& minutes, const Field& hours,
                       std::time_t start, const Ticks& readings) {
    const auto matches = [&](std::time_t reading) {
        return seconds.has(reading % 60) && minutes.has(reading / 60 % 60) &&
               hours.has(reading / hour % 24);
    };
    const bool keeps_pace = minutes.text.starts_with('*') || hours.text.starts_with('*');
    Ticks ticks;
    std::time_t now = start;
    std::time_t highest = readings.front() - 1;
    for (const std::time_t reading : readings) {
        bool passed_a_match = false;
        while (highest < reading) {
            passed_a_match |= matches(++highest);
        }
        ++now;
        if (keeps_pace ? matches(reading) : passed_a_match) {
            ticks.push_back(now);
        }
    }
    return ticks;
}

void compare_around(const char* zone, std::time_t change, Dice& dice) {
    const std::time_t start = change - 3 * hour;
    const std::time_t end = change + 3 * hour;
    Ticks readings;
    for (std::time_t time = start + 1; time <= end; ++time) {
        readings.push_back(time + offset_at(time));
    }
    for (int round = 0; round < 25; ++round) {
        const int second = dice.between(0, 59) * dice.between(0, 1);
        const Field seconds{to_string(second), std::uint64_t{1} << second};
        const Field minutes = dice.field(0, 59, 59);
        const Field hours = dice.field(0, 23, round % 5 == 0 ? 23 : 3);
        const Cron cron{seconds.text + " " + minutes.text + " " + hours.text + " * * *", zone};
        SCOPED_TRACE(cron.expression() + " in " + zone + " around " + to_string(change));
        const Ticks expected = second_by_second(seconds, minutes, hours, start, readings);
        ASSERT_EQ(ticks_of(cron, start, end), expected);

        // The answer must not depend on having asked from the tick before.
        const std::time_t from = change + dice.between(-2 * hour, 2 * hour);
        ASSERT_EQ(ticks_of(cron, from, end),
                  Ticks(std::ranges::upper_bound(expected, from), expected.end()));
    }
}

TEST(CronModel, AgreesSecondBySecondAroundClockChanges) {
    // Among them: changes at midnight, of half an hour, of two hours and of a whole day.
    const std::vector<std::pair<const char*, int>> years{
        {"Europe/Zurich", 2022},  {"America/New_York", 2040},    {"America/Santiago", 2024},
        {"America/Havana", 2023}, {"Australia/Lord_Howe", 2026}, {"Antarctica/Troll", 2025},
        {"Pacific/Apia", 2011},   {"Asia/Seoul", 1988},          {"Africa/Casablanca", 2022},
    };
    Dice dice{1};
    for (const auto& [zone, year] : years) {
        const LocalZone local{zone};
        int changes = 0;
        for (std::time_t time = start_of(year), end = start_of(year + 1); time < end;
             time += hour) {
            if (offset_at(time) != offset_at(time - hour)) {
                ++changes;
                ASSERT_NO_FATAL_FAILURE(compare_around(zone, time, dice));
            }
        }
        EXPECT_GE(changes, 2) << zone;
    }
}

/// Each noon of some years in the local zone.
std::vector<std::pair<std::time_t, Date>> noons(int first_year, int years) {
    using namespace std::chrono;
    std::vector<std::pair<std::time_t, Date>> all;
    for (std::time_t utc = start_of(first_year) + 12 * latchkey::hour,
                     end = start_of(first_year + years);
         utc < end; utc += latchkey::day) {
        std::tm shown{};
        ::gmtime_r(&utc, &shown);
        const auto last_day = (year{1900 + shown.tm_year} / (shown.tm_mon + 1) / last).day();
        all.emplace_back(utc - offset_at(utc - offset_at(utc)),
                         Date{shown.tm_mon + 1, shown.tm_mday, shown.tm_wday,
                              static_cast<int>(unsigned{last_day})});
    }
    return all;
}

TEST(CronModel, AgreesDayByDayOverYears) {
    Dice dice{2};
    for (const char* const zone : {"Europe/Zurich", "America/Santiago", "Pacific/Auckland"}) {
        const LocalZone local{zone};
        const auto calendar = noons(2023, 5);
        for (int round = 0; round < 150; ++round) {
            const bool crontab = round % 2 == 0;
            const DayField days = dice.day_of_month();
            const Field months = dice.field(1, 12, 12);
            const DayField weekdays = dice.day_of_week(crontab);
            const std::string text = (crontab ? "0 12 " : "0 0 12 ") + days.text + " " +
                                     months.text + " " + weekdays.text;
            const bool either = crontab && days.text[0] != '*' && weekdays.text[0] != '*';
            Ticks expected;
            for (const auto& [noon, date] : calendar) {
                if (months.has(date.month) && (either ? days.has(date) || weekdays.has(date)
                                                      : days.has(date) && weekdays.has(date))) {
                    expected.push_back(noon);
                }
            }
            Ticks found;
            try {
                found =
                    ticks_of(Cron{text, zone}, calendar.front().first - 1, calendar.back().first);
            } catch (const std::invalid_argument& error) {
                ASSERT_NE(std::string{error.what()}.find("never"), std::string::npos) << text;
            }
            ASSERT_EQ(found, expected) << text << " in " << zone;
        }
    }
}

} // namespace
} // namespace latchkey
