#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace demo {

/// What an actor is doing from an event on.
enum class State : std::uint8_t { idle, waiting, working };

struct Event {
    std::size_t actor = 0;
    State state = State::idle;
    /// What the scene's checks go by, such as a round or a token.
    std::int64_t number = 0;
};

/// Prints events as they happen, in a column for each actor.
class Timeline {
public:
    explicit Timeline(const std::vector<std::string>& actors);

    void add(const Event& event, std::string_view text);

    [[nodiscard]] const std::vector<Event>& events() const { return events_; }

private:
    void print_row(std::string_view time, const std::vector<std::string>& cells) const;

    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::vector<std::string> marks_;
    std::vector<Event> events_;
};

/// Explains the marks between events.
inline constexpr std::string_view legend = "Each column is a process:  : waiting   # working";

} // namespace demo
