#pragma once

#include "timeline.hpp"

#include <examples/process.hpp>
#include <latchkey/client.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace demo {

/// Where a scene plays.
struct Venue {
    std::string url;
    /// A name for the scene's object that no other run uses.
    std::string name;
};

/// How long a scene's object may outlast it. This is what leaves a user's own server clean.
inline constexpr std::chrono::seconds linger{10};

/// One process of a scene, with a client of its own.
struct Actor {
    latchkey::Client client;
    std::size_t index = 0;
    int pipe = -1;

    /// Puts an event on the timeline.
    void report(State state, std::string_view text, std::int64_t number = 0) const;
};

/// Starts and kills a scene's processes, and collects their events. They all report through one
/// pipe, so if one event caused another, it comes first. Whatever goes wrong is thrown.
class Stage {
public:
    Stage(const Venue& venue, const std::vector<std::string>& actors);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage();

    void start(std::size_t actor, const std::function<void(const Actor&)>& role);

    /// Lets the scene play until the actor has reported this state.
    void await(std::size_t actor, State state);

    void kill(std::size_t actor);

    /// Lets the scene play to its end, and gives all that happened.
    const std::vector<Event>& finish();

private:
    /// Shows the next event. False once all processes have ended and no event is left.
    bool receive();
    void reap();

    std::string url_;
    Timeline timeline_;
    std::array<int, 2> pipe_{};
    std::map<std::size_t, Process> running_;
};

/// Prints a claim about the timeline, and throws if it is false.
void check(bool is_true, std::string_view claim);

} // namespace demo
