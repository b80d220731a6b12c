#include "timeline.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace demo {
namespace {

constexpr std::size_t columns_width = 70;

const char* mark(State state) {
    switch (state) {
    case State::waiting:
        return ":";
    case State::working:
        return "#";
    case State::idle:
        break;
    }
    return "";
}

} // namespace

Timeline::Timeline(const std::vector<std::string>& actors) : marks_(actors.size()) {
    print_row("", actors);
}

void Timeline::add(const Event& event, std::string_view text) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    std::vector<std::string> cells = marks_;
    cells.at(event.actor) = text;
    print_row(fmt::format("{:.2f} s", elapsed.count()), cells);
    marks_[event.actor] = mark(event.state);
    events_.push_back(event);
}

void Timeline::print_row(std::string_view time, const std::vector<std::string>& cells) const {
    std::string row = fmt::format("{:>8}  ", time);
    for (const std::string& cell : cells) {
        row += fmt::format("{:{}}", cell, columns_width / marks_.size());
    }
    row.erase(row.find_last_not_of(' ') + 1);
    fmt::print("{}\n", row);
    std::fflush(stdout);
}

} // namespace demo
