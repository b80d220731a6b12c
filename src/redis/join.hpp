#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace latchkey::redis {

/// A whole number in decimal, as a piece for `append_all`.
struct Digits : fmt::format_int {
    using fmt::format_int::format_int;
    operator std::string_view() const { return {data(), size()}; } // NOLINT(*-explicit-*)
};

using Pieces = std::initializer_list<std::string_view>;

/// For the path of every request, as it is quicker than formatting.
inline void append_all(std::string& out, Pieces pieces) {
    std::size_t size = out.size();
    std::size_t at = size;
    for (const std::string_view piece : pieces) {
        size += piece.size();
    }
    out.resize(size);
    for (const std::string_view piece : pieces) {
        std::char_traits<char>::copy(&out[at], piece.data(), piece.size());
        at += piece.size();
    }
}

[[nodiscard]] inline std::string join(Pieces pieces) {
    std::string out;
    append_all(out, pieces);
    return out;
}

} // namespace latchkey::redis
