#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

namespace latchkey::redis {

/// The text before the first `separator`, and the text after it.
[[nodiscard]] inline std::pair<std::string_view, std::string_view> cut(std::string_view text,
                                                                       char separator) {
    const auto at = text.find(separator);
    return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

/// Removes the text up to and including the first `separator`, and returns what came before it.
inline std::string_view take_until(std::string_view& text, char separator) {
    const auto [taken, rest] = cut(text, separator);
    text = rest;
    return taken;
}

/// The value for `name` in a list such as "ip=10.0.0.2,lag=0"; empty if it has none.
[[nodiscard]] inline std::string_view value_in(std::string_view list, std::string_view name,
                                               char separator, char equals) {
    while (!list.empty()) {
        if (const auto [each, value] = cut(take_until(list, separator), equals); each == name) {
            return value;
        }
    }
    return {};
}

/// Empty unless all of `text` is a number that fits.
template <class Number>
[[nodiscard]] std::optional<Number> read_number(std::string_view text, int base = 10) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

} // namespace latchkey::redis
