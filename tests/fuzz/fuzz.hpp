#pragma once

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace latchkey::fuzz {

void test_cron(std::string_view input);
void test_crontab(std::string_view input);
void test_duration(std::string_view input);
void test_reply(std::string_view input);
void test_url(std::string_view input);

inline void require(bool holds, const char* property, std::string_view subject = {}) {
    if (!holds) {
        fmt::print(stderr, "It is not true that {}: {}\n", property, quote(subject));
        std::abort();
    }
}

/// Takes the first line off `text`.
inline std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + (line.size() < text.size() ? 1 : 0));
    return line;
}

/// What `parse` returns, or else why it refuses. Any exception but the documented one is a crash.
template <class Parse>
auto attempt(Parse parse) {
    struct Outcome {
        std::optional<std::invoke_result_t<Parse>> value;
        std::string error;
    };
    try {
        return Outcome{parse(), {}};
    } catch (const std::invalid_argument& refusal) {
        const std::string error = refusal.what();
        require(!error.empty(), "a refusal names its cause");
        for (std::string_view rest = error; !rest.empty();) {
            const auto line = take_line(rest);
            require(printable(line) == line, "a refusal is safe to print", error);
        }
        return Outcome{std::nullopt, error};
    }
}

} // namespace latchkey::fuzz
