#include "jobs/cron_fields.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace latchkey::jobs {
namespace {

using Values = CronFields::Values;
using Words = std::vector<std::string_view>;

constexpr std::size_t max_expression_size = 1024;

constexpr std::array<std::string_view, 12> month_names{"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                                       "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
constexpr std::array<std::string_view, 7> weekday_names{"SUN", "MON", "TUE", "WED",
                                                        "THU", "FRI", "SAT"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> macros{{
    {"@YEARLY", "0 0 1 1 *"},
    {"@ANNUALLY", "0 0 1 1 *"},
    {"@MONTHLY", "0 0 1 * *"},
    {"@WEEKLY", "0 0 * * 0"},
    {"@DAILY", "0 0 * * *"},
    {"@MIDNIGHT", "0 0 * * *"},
    {"@HOURLY", "0 * * * *"},
}};

struct Field {
    std::string_view name;
    std::size_t min;
    std::size_t max;
    std::span<const std::string_view> names{};
};

constexpr Field second{"second", 0, 59};
constexpr Field minute{"minute", 0, 59};
constexpr Field hour{"hour", 0, 23};
constexpr Field day_of_month{"day of the month", 1, 31};
constexpr Field month{"month", 1, 12, month_names};
constexpr Field day_of_week{"day of the week", 0, 7, weekday_names};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
    throw std::invalid_argument{fmt::format(cause, std::forward<Args>(args)...)};
}

Words split(std::string_view text, std::string_view separators) {
    Words parts;
    for (auto end = text.find_first_of(separators); end != std::string_view::npos;
         end = text.find_first_of(separators)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

Words words_of(std::string_view text) {
    Words words = split(text, " \t\r\n");
    std::erase(words, "");
    return words;
}

std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text, char at) {
    const auto position = text.find(at);
    if (position == std::string_view::npos) {
        return {text, std::nullopt};
    }
    return {text.substr(0, position), text.substr(position + 1)};
}

std::size_t value_of(std::string_view text, const Field& field) {
    if (const auto name = std::ranges::find(field.names, text); name != field.names.end()) {
        return field.min + static_cast<std::size_t>(name - field.names.begin());
    }
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || value < field.min || value > field.max) {
        refuse("the {} must be from {} to {}{}, not {}", field.name, field.min, field.max,
               field.names.empty() ? "" : fmt::format(" or a name like {}", field.names[1]),
               quote(text));
    }
    return value;
}

/// One item of a list: `*`, `5`, `1-5`, each with an optional step.
Values range_of(std::string_view term, const Field& field, std::size_t star_starts_at) {
    const auto [range, step_text] = cut(term, '/');
    std::size_t first = star_starts_at;
    std::size_t last = field.max;
    if (range != "*") {
        const auto [from, to] = cut(range, '-');
        first = value_of(from, field);
        if (to) {
            last = value_of(*to, field);
        } else if (!step_text) {
            last = first;
        }
        if (&field == &day_of_week && to) { // Sunday is at both ends of the week
            first = first == 7 && last != 7 ? 0 : first;
            last = last == 0 && first != 0 ? 7 : last;
        }
    }
    if (first > last) {
        refuse("the range {} runs backwards; write {}-{},{}-{}", quote(range), first, field.max,
               field.min, last);
    }
    // A longer step does not mean what it says: minutes of `*/90` would run every hour.
    const std::string step_name = fmt::format("step of the {}", field.name);
    const std::size_t step =
        step_text ? value_of(*step_text, {step_name, 1, field.max - field.min + 1}) : 1;
    Values values;
    for (std::size_t value = first; value <= last; value += step) {
        values.set(value);
    }
    return values;
}

Values list_of(std::string_view text, const Field& field) {
    Values values;
    for (const auto term : split(text, ",")) {
        values |= range_of(term, field, field.min);
    }
    return values;
}

void read_days_of_month(std::string_view text, CronFields& fields) {
    for (const auto term : split(text, ",")) {
        if (term == "L") {
            fields.days_before_last.set(0);
        } else if (term == "LW") {
            fields.last_weekday = true;
        } else if (term.starts_with("L-")) {
            fields.days_before_last.set(value_of(term.substr(2), {"number after L-", 0, 30}));
        } else if (term.ends_with('W')) {
            fields.nearest_weekdays.set(
                value_of(term.substr(0, term.size() - 1), {"day before W", 1, 31}));
        } else {
            fields.days |= range_of(term, day_of_month, day_of_month.min);
        }
    }
}

void read_days_of_week(std::string_view text, std::size_t week_starts_at, CronFields& fields) {
    const auto occurrences = [&fields](std::string_view day) -> auto& {
        return fields.weekdays.at(value_of(day, day_of_week) % 7);
    };
    for (const auto term : split(text, ",")) {
        if (const auto [day, nth] = cut(term, '#'); nth) {
            occurrences(day).set(value_of(*nth, {"number after #", 1, 5}));
        } else if (term.size() > 1 && term.ends_with('L')) {
            occurrences(term.substr(0, term.size() - 1)).set(CronFields::last_occurrence);
        } else {
            const Values days = range_of(term, day_of_week, week_starts_at);
            for (std::size_t each = 0; each <= day_of_week.max; ++each) {
                if (days[each]) {
                    fields.weekdays.at(each % 7).set();
                }
            }
        }
    }
}

/// `0/15` and `0-23` are other ways to write `*/15` and `*`.
bool is_wildcard(std::string_view text, const Values& values, const Field& field) {
    return text.starts_with('*') || text.starts_with("0/") || text.starts_with("00/") ||
           values.count() == field.max + 1;
}

Words expand_macro(const Words& words) {
    if (words.size() != 1 || !words.front().starts_with('@')) {
        return words;
    }
    const auto* const macro =
        std::ranges::find(macros, words.front(), [](const auto& each) { return each.first; });
    if (macro == macros.end()) {
        refuse("the macros are @yearly, @annually, @monthly, @weekly, @daily, @midnight and "
               "@hourly");
    }
    return words_of(macro->second);
}

CronFields read_fields(Words words) {
    if (words.size() != 5 && words.size() != 6) {
        refuse("it needs five fields (minute, hour, day, month, day of the week) or six (the "
               "second first), and has {}",
               words.size());
    }
    const bool crontab = words.size() == 5;
    if (crontab) {
        words.insert(words.begin(), "0");
    }
    const std::string_view days = words[3] == "?" ? "*" : words[3];
    const std::string_view weekdays = words[5] == "?" ? "*" : words[5];

    CronFields fields;
    fields.seconds = list_of(words[0], second);
    fields.minutes = list_of(words[1], minute);
    fields.hours = list_of(words[2], hour);
    read_days_of_month(days, fields);
    fields.months = list_of(words[4], month);
    // This decides what `*/2` means: crontab counts from Sunday, and Spring from Monday.
    read_days_of_week(weekdays, crontab ? 0 : 1, fields);
    fields.either_day_field = crontab && !days.starts_with('*') && !weekdays.starts_with('*');
    fields.wildcard_time =
        is_wildcard(words[1], fields.minutes, minute) || is_wildcard(words[2], fields.hours, hour);
    return fields;
}

} // namespace

CronFields parse_cron(std::string_view expression) {
    if (expression.size() > max_expression_size) {
        refuse("a cron expression may have {} bytes, and this one has {}", max_expression_size,
               expression.size());
    }
    std::string capitals{expression};
    std::ranges::transform(capitals, capitals.begin(), [](char c) {
        return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    });
    try {
        CronFields fields = read_fields(expand_macro(words_of(capitals)));
        fields.text = fmt::format("{}", fmt::join(words_of(expression), " "));
        return fields;
    } catch (const std::invalid_argument& cause) {
        refuse("bad cron expression {}: {}", quote(expression), cause.what());
    }
}

} // namespace latchkey::jobs
