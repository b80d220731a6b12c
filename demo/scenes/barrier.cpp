#include "scenes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

using namespace std::chrono_literals;

namespace demo {
namespace {

constexpr std::size_t servers = 3;
constexpr std::size_t rounds = 3;

void serve(const Actor& server, const std::string& name) {
    const auto barrier = server.client.barrier(name, servers, {.ttl = linger, .lease = linger});
    for (std::size_t round = 0; round < rounds; ++round) {
        // A different server is the slowest in each round.
        std::this_thread::sleep_for(150ms * (1 + (server.index + round) % servers));
        server.report(State::waiting, fmt::format("ends round {}, waits", round + 1),
                      static_cast<std::int64_t>(round));
        const latchkey::Arrival arrival = barrier.arrive_and_wait();
        server.report(State::working, "goes on", arrival.generation);
    }
}

} // namespace

void play_barrier(const Venue& venue) {
    Stage stage{venue, {"server-1", "server-2", "server-3"}};
    for (std::size_t server = 0; server < servers; ++server) {
        stage.start(server, [&](const Actor& actor) { serve(actor, venue.name); });
    }

    std::array<std::size_t, rounds> arrived{};
    std::array<std::size_t, rounds> passed{};
    bool early = false;
    for (const Event& event : stage.finish()) {
        const auto round = static_cast<std::size_t>(event.number);
        if (event.state == State::waiting) {
            ++arrived.at(round);
        } else {
            ++passed.at(round);
            early = early || arrived.at(round) < servers;
        }
    }
    check(!early, "no server went on before all three had ended the round");
    check(std::cmp_equal(std::ranges::count(passed, servers), rounds),
          "all three passed every round");
}

} // namespace demo
