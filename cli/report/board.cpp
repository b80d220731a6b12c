#include "report/board.hpp"

#include "report/summary.hpp"
#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace latchkey::cli::report {
namespace {

constexpr std::size_t columns_for_kind = 72;
constexpr std::size_t columns_for_state = 36;

bool is_more_contended(const ObjectInfo& left, const ObjectInfo& right) {
    const auto rank = [](const ObjectInfo& object) {
        const auto age = object.holders.empty() ? std::nullopt : object.holders.front().age;
        // By the start of the hold, since each object is seen at a moment of its own.
        const auto since =
            age ? object.seen_at - std::chrono::floor<Timestamp::duration>(age->value())
                : Timestamp::max();
        return std::tuple{-object.waiter_count, since, std::string_view{object.name}};
    };
    return rank(left) < rank(right);
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace

Board survey(const Client& client, const std::string& pattern, std::size_t most, Detail detail,
             const std::stop_token& stop) {
    Board board;
    const auto enter = [&](ObjectInfo object) {
        ++board.objects;
        board.holders += object.holder_count;
        board.waiters += object.waiter_count;
        board.ranking.push_back(std::move(object));
        std::ranges::push_heap(board.ranking, is_more_contended);
        if (board.ranking.size() > most) {
            std::ranges::pop_heap(board.ranking, is_more_contended);
            board.ranking.pop_back();
        }
    };
    client.for_each(pattern, enter, detail, stop);
    std::ranges::sort_heap(board.ranking, is_more_contended);
    return board;
}

std::string totals(const Board& board) {
    return fmt::format("{}, {}, {}", counted(board.objects, "object"),
                       counted(board.holders, "holder"), counted(board.waiters, "waiter"));
}

std::vector<std::string> board_lines(const Board& board, std::size_t columns) {
    std::vector<Row> rows{{"WAITERS", "NAME", "KIND", "STATE"}};
    for (const ObjectInfo& object : board.ranking) {
        rows.push_back({fmt::format("{:7}", object.waiter_count), shown(object.name),
                        std::string{to_string(object.kind)}, summary(object)});
    }
    std::size_t widest_state = 0;
    for (const Row& row : rows) {
        widest_state = std::max(widest_state, display_width(row.back()));
    }
    // The name gets what the state does not need, and at least a third.
    const std::size_t others = (columns < columns_for_kind ? 11 : 25) + widest_state;
    const std::size_t for_name = columns < columns_for_state
                                     ? columns
                                     : std::max(columns - std::min(columns, others), columns / 3);
    for (Row& row : rows) {
        row[1] = clip(row[1], for_name);
        if (columns < columns_for_kind) {
            row.erase(row.begin() + 2, columns < columns_for_state ? row.end() : row.begin() + 3);
        }
    }
    const std::vector<std::size_t> widths = column_widths(rows);
    std::vector<std::string> lines;
    lines.reserve(rows.size());
    for (const Row& row : rows) {
        lines.push_back(clip(table_line(row, widths), columns));
    }
    return lines;
}

} // namespace latchkey::cli::report
