#pragma once

#include <latchkey/client.hpp>

#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

/// What `top` shows.
namespace latchkey::cli::report {

struct Board {
    /// Most waiters first, and then those that have been held longest.
    std::vector<ObjectInfo> ranking{};
    /// Over all objects, also those that the ranking has no room for.
    std::int64_t objects = 0;
    std::int64_t holders = 0;
    std::int64_t waiters = 0;
};

[[nodiscard]] Board survey(const Client& client, const std::string& pattern, std::size_t most,
                           Detail detail, const std::stop_token& stop = {});

/// "12 objects, 5 holders, 30 waiters"
[[nodiscard]] std::string totals(const Board& board);

/// The headings, and a line for each object in the ranking. Where `columns` are too few, the least
/// telling cells are left out, and long ones are cut.
[[nodiscard]] std::vector<std::string> board_lines(const Board& board, std::size_t columns);

} // namespace latchkey::cli::report
