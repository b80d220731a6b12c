#include "report/table.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <limits>
#include <utility>

namespace latchkey::cli::report {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t widest_column = 72;

struct Extent {
    std::size_t bytes = 0;
    std::size_t columns = 0;
};

Extent first_character(std::string_view text) {
    if (static_cast<unsigned char>(text.front()) < 0x80) {
        return {.bytes = 1, .columns = 1};
    }
    static locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t previous = ::uselocale(utf8);
    wchar_t character = 0;
    std::mbstate_t state{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it has a state of its own
    const std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
    const int columns = ::wcwidth(character);
    ::uselocale(previous);
    return bytes > text.size() || columns < 0
               ? Extent{.bytes = bytes > text.size() ? 1 : bytes, .columns = 1}
               : Extent{.bytes = bytes, .columns = static_cast<std::size_t>(columns)};
}

/// The longest start of `text` that fits.
Extent fitting(std::string_view text, std::size_t columns) {
    Extent taken;
    while (taken.bytes < text.size()) {
        const Extent next = first_character(text.substr(taken.bytes));
        if (taken.columns + next.columns > columns) {
            break;
        }
        taken = {.bytes = taken.bytes + next.bytes, .columns = taken.columns + next.columns};
    }
    return taken;
}

} // namespace

std::size_t display_width(std::string_view text) {
    return fitting(text, std::numeric_limits<std::size_t>::max()).columns;
}

std::string clip(std::string_view text, std::size_t columns) {
    if (fitting(text, columns).bytes == text.size()) {
        return std::string{text};
    }
    return columns == 0 ? "" : std::string{text.substr(0, fitting(text, columns - 1).bytes)} + "…";
}

std::vector<std::size_t> column_widths(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::size_t width = display_width(row[column]);
            widths[column] = std::max(widths[column], width > widest_column ? 0 : width);
        }
    }
    return widths;
}

std::string table_line(const Row& row, const std::vector<std::size_t>& widths) {
    std::string line;
    std::size_t padding = 0;
    for (std::size_t column = 0; column < row.size(); ++column) {
        if (!row[column].empty()) {
            line.append(std::exchange(padding, 0), ' ') += row[column];
        }
        padding += widths[column] - std::min(widths[column], display_width(row[column])) + gap;
    }
    return line;
}

std::string table(const std::vector<Row>& rows) {
    const std::vector<std::size_t> widths = column_widths(rows);
    std::string text;
    for (const Row& row : rows) {
        text += table_line(row, widths) + '\n';
    }
    return text;
}

} // namespace latchkey::cli::report
