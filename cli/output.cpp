#include "output.hpp"

#include "process/descriptor.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

namespace latchkey::cli {
namespace {

constexpr auto npos = std::string_view::npos;

std::string without_password(std::string word, Urls urls) {
    constexpr std::string_view parameter = "password=";
    const auto at = urls == Urls::any || word.contains("://") ? word.rfind('@') : npos;
    if (const auto query = word.find(parameter); query != npos) {
        word.replace(query + parameter.size(), npos, "***");
    }
    if (const auto colon = word.find(':'); at != npos && colon < at) {
        const auto start = std::min(word.find_first_not_of('/', colon + 1), word.size());
        word.replace(start, at - start, "***");
    }
    return word;
}

std::size_t closing_quote(std::string_view text) {
    std::size_t end = 0;
    while (end < text.size() && text[end] != '"') {
        end += text[end] == '\\' ? 2U : 1U;
    }
    return std::min(end, text.size());
}

bool write_all(std::FILE* stream, std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
           std::fflush(stream) == 0;
}

} // namespace

std::string without_passwords(std::string_view text, Urls urls) {
    std::string safe;
    for (bool quoted = false; !text.empty(); quoted = !quoted) {
        const auto part = text.substr(0, quoted ? closing_quote(text) : text.find('"'));
        safe += quoted ? without_password(std::string{part}, urls) : std::string{part};
        text.remove_prefix(part.size());
        if (!text.empty()) {
            safe += '"';
            text.remove_prefix(1);
        }
    }
    return safe;
}

void print(std::string_view text) {
    checked(write_all(stdout, text) ? 0 : -1, "cannot write to standard output");
}

void complain(std::string_view message) {
    write_all(stderr, "latchkey: " + without_passwords(message) + "\n");
}

} // namespace latchkey::cli
