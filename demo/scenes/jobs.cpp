#include "scenes.hpp"

#include <latchkey/scheduler.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

using namespace std::chrono_literals;

namespace demo {
namespace {

constexpr std::size_t replicas = 3;
constexpr int attempts = 3;
constexpr int recovery = attempts + 1;

void run_replica(const Actor& actor, const std::string& name) {
    const auto over = actor.client.latch(name + "/over", 1, {.keep = linger});
    latchkey::Scheduler jobs{actor.client, {.on_event = nullptr}};
    const auto sync = [&](const latchkey::Run& run) {
        actor.report(State::working, fmt::format("runs attempt {}", run.attempt), run.attempt);
        std::this_thread::sleep_for(200ms);
        if (run.attempt == 1) {
            actor.report(State::idle, "fails, and shuts down");
            jobs.stop();
        } else {
            actor.report(State::waiting, "fails");
        }
        throw std::runtime_error{"API is down"};
    };
    const auto recover = [&](const latchkey::Run&, const std::exception_ptr& error) {
        try {
            std::rethrow_exception(error);
        } catch (const std::exception& last) {
            actor.report(State::working, fmt::format("recovers: {}", last.what()), recovery);
        }
        over.count_down();
    };
    jobs.add(name, latchkey::Cron{"0 30 01 * * ?", "Asia/Seoul"}, sync,
             {.retry = {.attempts = attempts, .delay = 400ms}, .recover = recover});
    actor.report(State::waiting, "adds the 01:30 job");

    const auto trigger = [&] {
        actor.report(State::waiting, "triggers it now");
        jobs.trigger(name);
    };
    (void)actor.client.barrier(name + "/up", replicas, {.action = trigger, .ttl = linger})
        .arrive_and_wait();
    over.wait();
}

} // namespace

void play_jobs(const Venue& venue) {
    Stage stage{venue, {"replica-1", "replica-2", "replica-3"}};
    for (std::size_t replica = 0; replica < replicas; ++replica) {
        stage.start(replica, [&](const Actor& actor) { run_replica(actor, venue.name); });
    }
    std::vector<Event> runs = stage.finish();
    std::erase_if(runs, [](const Event& event) { return event.state != State::working; });
    const latchkey::Scheduler jobs{latchkey::Client{venue.url}};
    const auto history = jobs.history(venue.name);
    jobs.forget(venue.name);

    check(std::ranges::equal(runs, std::array{1, 2, 3, recovery}, {}, &Event::number),
          "each of the three attempts ran on one replica, and then one recovery");
    check(runs[1].actor != runs[0].actor, "another replica took over from the one that shut down");
    using enum latchkey::JobOutcome;
    check(std::ranges::equal(history, std::array{failed, failed, failed, succeeded}, {},
                             &latchkey::JobRecord::outcome),
          "the job's history has every failure, and the recovery");
}

} // namespace demo
