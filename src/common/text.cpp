#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace latchkey {
namespace {

struct Character {
    char32_t code = 0;
    std::size_t size = 0; // 0: not UTF-8
};

Character decode(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return {.code = lead, .size = 1};
    }
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    if (size < 2 || size > 4 || size > text.size()) {
        return {};
    }
    char32_t code = lead & (0x7FU >> size);
    for (const char next : text.substr(1, size - 1)) {
        const auto byte = static_cast<unsigned char>(next);
        if ((byte & 0xC0U) != 0x80) {
            return {};
        }
        code = (code << 6U) | (byte & 0x3FU);
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < smallest.at(size) || code > 0x10FFFF || surrogate) {
        return {};
    }
    return {.code = code, .size = size};
}

bool breaks_or_reorders_text(char32_t code) {
    return (code >= 0x80 && code <= 0x9F) || code == 0x061C || code == 0x200E || code == 0x200F ||
           (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

bool is_invisible(char32_t code) {
    return code == 0xA0 || code == 0x200B || code == 0x2060 || code == 0xFEFF;
}

std::string escape(std::string_view text, std::string_view also) {
    std::string out;
    while (!text.empty()) {
        const auto [code, size] = decode(text);
        if (code == '\n') {
            out += "\\n";
        } else if (code == '\r') {
            out += "\\r";
        } else if (code == '\t') {
            out += "\\t";
        } else if (code < 0x20 || code == 0x7F) {
            out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
        } else if (breaks_or_reorders_text(code) || is_invisible(code)) {
            out += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
        } else {
            if (also.contains(text.front())) {
                out += '\\';
            }
            out += text.substr(0, size);
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return out;
}

} // namespace

std::string printable(std::string_view text) {
    return escape(text, "");
}

std::string quote(std::string_view text) {
    return '"' + escape(text, "\"\\") + '"';
}

} // namespace latchkey
