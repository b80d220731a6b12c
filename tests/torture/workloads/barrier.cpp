#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

#include <string_view>

namespace latchkey::torture {
namespace {

constexpr Time barrier_beat = 2500ms;
constexpr int generations = 3;

/// What `Broken` says when it is no verdict. Were the wording to change, the checker would take
/// those for verdicts, and fail.
constexpr std::string_view no_verdict = "before it learnt the outcome";

bool meet(const Worker& worker, const std::string& name, std::int64_t number, Dice& dice) {
    const Value generation{"generation", number};
    const Time asked = now();
    const auto act = [&](const Lease& lease) {
        worker.hold(lease, {.object = name, .asked = asked}, dice.between(0ms, 60ms));
        worker.journal.record("acted", name, {generation});
    };
    const Barrier barrier = worker.client.barrier(
        name, worker.workers, {.action = act, .ttl = retention, .lease = short_lease});

    // Now and then a timeout races with the last arrival.
    const Time patience = dice.one_in(20) ? dice.between(0ms, 200ms) : barrier_beat / 2;
    const Party party{.id = std::to_string(worker.number), .generation = number};
    worker.journal.record("arriving", name, {generation});
    try {
        if (const auto arrival = barrier.arrive_and_wait_for(patience, party, worker.stop())) {
            worker.journal.record("passed", name,
                                  {{"generation", arrival->generation},
                                   {"index", arrival->index},
                                   {"parties", worker.workers}});
            return true;
        }
        worker.journal.record("broke", name, {generation}, "it timed out");
    } catch (const Broken& error) {
        const std::string_view cause = error.what();
        worker.journal.record(cause.find(no_verdict) == std::string_view::npos ? "broke" : "unsure",
                              name, {generation, {"asked", asked}, {"lease", short_lease}}, cause);
    }
    return false;
}

void start_barrier(Worker& worker) {
    worker.repeat("barrier", [&worker](Dice& dice) {
        const std::string name = "barrier-" + std::to_string(worker.await_beat(barrier_beat));
        int passed = 0;
        for (; passed < generations; ++passed) {
            worker.sleep(dice.between(0ms, 200ms));
            if (!meet(worker, name, passed, dice)) {
                break;
            }
        }
        return passed > 0;
    });
}

const Workload barrier_workload{"barrier", start_barrier};

} // namespace
} // namespace latchkey::torture
