#include "scenes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

using namespace std::chrono_literals;

namespace demo {
namespace {

constexpr std::size_t holder = 0;
constexpr std::size_t successor = 1;

void hold(const Actor& actor, const std::string& name, std::chrono::milliseconds work) {
    const auto mutex = actor.client.mutex(name, {.lease = 2s});
    actor.report(State::waiting, "asks for the lock (2 s lease)");
    latchkey::Lease lease = mutex.acquire();
    actor.report(State::working, fmt::format("holds it, token {}", lease.token()),
                 static_cast<std::int64_t>(lease.token()));
    std::this_thread::sleep_for(work);
    actor.report(State::idle, "unlocks");
    lease.release();
}

} // namespace

void play_lock(const Venue& venue) {
    Stage stage{venue, {"server-1", "server-2"}};
    stage.start(holder, [&](const Actor& actor) { hold(actor, venue.name, 1h); });
    stage.await(holder, State::working);
    stage.start(successor, [&](const Actor& actor) { hold(actor, venue.name, 200ms); });
    stage.await(successor, State::waiting);
    std::this_thread::sleep_for(500ms);
    stage.kill(holder);

    const std::vector<Event>& events = stage.finish();
    const auto find = [&](std::size_t actor, State state) {
        return std::ranges::find_if(events, [&](const Event& event) {
            return event.actor == actor && event.state == state;
        });
    };
    const auto succession = find(successor, State::working);
    check(succession != events.end() && succession > find(holder, State::idle),
          "server-2 got the lock, and only after server-1 had died");
    check(succession->number > find(holder, State::working)->number,
          "its token is higher, so a database can refuse late writes from server-1");
}

} // namespace demo
