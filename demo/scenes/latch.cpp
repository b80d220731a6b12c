#include "scenes.hpp"

#include <thread>

using namespace std::chrono_literals;

namespace demo {
namespace {

constexpr std::size_t waiters = 2;
constexpr std::size_t tasks = 3;

latchkey::Latch open_latch(const Actor& actor, const std::string& name) {
    return actor.client.latch(name, tasks, {.keep = linger, .ttl = 1min});
}

void wait_for_tasks(const Actor& waiter, const std::string& name) {
    waiter.report(State::waiting, "waits");
    open_latch(waiter, name).wait();
    waiter.report(State::idle, "is released");
}

void run_task(const Actor& task, const std::string& name) {
    task.report(State::working, "starts");
    std::this_thread::sleep_for(300ms * (1 + task.index - waiters));
    task.report(State::idle, "counts down");
    open_latch(task, name).count_down();
}

} // namespace

void play_latch(const Venue& venue) {
    Stage stage{venue, {"waiter-1", "waiter-2", "task-1", "task-2", "task-3"}};
    for (std::size_t waiter = 0; waiter < waiters; ++waiter) {
        stage.start(waiter, [&](const Actor& actor) { wait_for_tasks(actor, venue.name); });
        stage.await(waiter, State::waiting);
    }
    for (std::size_t task = waiters; task < waiters + tasks; ++task) {
        stage.start(task, [&](const Actor& actor) { run_task(actor, venue.name); });
    }

    std::size_t counted = 0;
    std::size_t released_in_time = 0;
    for (const Event& event : stage.finish()) {
        if (event.state != State::idle) {
            continue;
        }
        if (event.actor >= waiters) {
            ++counted;
        } else if (counted == tasks) {
            ++released_in_time;
        }
    }
    check(released_in_time == waiters, "both were released, and only after the last count-down");
}

} // namespace demo
