#include "scenes.hpp"

#include <algorithm>
#include <thread>

using namespace std::chrono_literals;

namespace demo {
namespace {

constexpr std::size_t workers = 4;
constexpr int permits = 2;

void work(const Actor& worker, const std::string& name) {
    const auto pool = worker.client.semaphore(name, permits, {.lease = linger});
    worker.report(State::waiting, "asks");
    latchkey::Lease permit = pool.acquire();
    worker.report(State::working, "gets a permit");
    std::this_thread::sleep_for(500ms + 150ms * worker.index);
    worker.report(State::idle, "gives it back");
    permit.release();
}

} // namespace

void play_semaphore(const Venue& venue) {
    Stage stage{venue, {"worker-1", "worker-2", "worker-3", "worker-4"}};
    for (std::size_t worker = 0; worker < workers; ++worker) {
        stage.start(worker, [&](const Actor& actor) { work(actor, venue.name); });
    }

    int working = 0;
    int most = 0;
    std::size_t served = 0;
    for (const Event& event : stage.finish()) {
        if (event.state == State::working) {
            most = std::max(most, ++working);
        } else if (event.state == State::idle) {
            --working;
            ++served;
        }
    }
    check(most <= permits, "never more than two worked at once");
    check(served == workers, "all four had their turn");
}

} // namespace demo
