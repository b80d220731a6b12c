#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Layout by a terminal's columns, whatever the locale. All text must be `printable` already.
namespace latchkey::cli::report {

using Row = std::vector<std::string>;

[[nodiscard]] std::size_t display_width(std::string_view text);

/// Ends in an ellipsis if it had to be cut.
[[nodiscard]] std::string clip(std::string_view text, std::size_t columns);

/// The width of each column: that of its widest cell, but for very long ones.
[[nodiscard]] std::vector<std::size_t> column_widths(const std::vector<Row>& rows);

/// With no newline. A cell that is too wide pushes the rest of its own line along.
[[nodiscard]] std::string table_line(const Row& row, const std::vector<std::size_t>& widths);

/// A line for each row.
[[nodiscard]] std::string table(const std::vector<Row>& rows);

} // namespace latchkey::cli::report
