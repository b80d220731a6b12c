#include <latchkey/duration.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace latchkey {
namespace {

struct Unit {
    std::string_view suffix;
    std::int64_t milliseconds;
};

constexpr std::array<Unit, 5> units{{
    {.suffix = "d", .milliseconds = 86'400'000},
    {.suffix = "h", .milliseconds = 3'600'000},
    {.suffix = "m", .milliseconds = 60'000},
    {.suffix = "s", .milliseconds = 1000},
    {.suffix = "ms", .milliseconds = 1},
}};

/// Takes the leading run of `allowed` characters off `text`, and the spaces around it.
std::string_view take(std::string_view& text, std::string_view allowed) {
    const auto skip = [&text](std::string_view characters) {
        const auto run = text.substr(0, text.find_first_not_of(characters));
        text.remove_prefix(run.size());
        return run;
    };
    skip(" ");
    const auto run = skip(allowed);
    skip(" ");
    return run;
}

} // namespace

Duration parse_duration(std::string_view text) {
    const auto malformed = [text] {
        return std::invalid_argument{fmt::format(
            "{} is not a duration; write it like 500ms, 10s, 1m30s or 2h", quote(text))};
    };
    std::string_view rest = text;
    long double milliseconds = 0;
    for (bool first = true; first || !rest.empty(); first = false) {
        const auto digits = take(rest, "0123456789.");
        auto suffix = take(rest, "dhms");
        if (first && suffix.empty() && rest.empty()) {
            suffix = "s";
        }
        double number = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        const auto* const unit = std::ranges::find(units, suffix, &Unit::suffix);
        if (error != std::errc{} || end != digits.end() || unit == units.end()) {
            throw malformed();
        }
        milliseconds += static_cast<long double>(number) * unit->milliseconds;
    }
    return std::chrono::duration<long double, std::nano>{std::round(milliseconds * 1e6L)};
}

std::string to_string(Duration duration) {
    auto left = std::chrono::duration_cast<std::chrono::milliseconds>(duration.value()).count();
    if (left == 0) {
        return "0s";
    }
    std::string text = left < 0 ? "-" : "";
    left = std::abs(left);
    for (const Unit& unit : units) {
        if (left >= unit.milliseconds) {
            text += fmt::format("{}{}", left / unit.milliseconds, unit.suffix);
            left %= unit.milliseconds;
        }
    }
    return text;
}

} // namespace latchkey
