#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

#include <string_view>

namespace latchkey::torture {
namespace {

constexpr Time barrier_beat = 2500ms;
constexpr int generations = 3;
constexpr int quick_generations = 40;

/// What `Broken` says when it is no verdict. Were the wording to change, the checker would take
/// those for verdicts, and fail.
constexpr std::string_view no_verdict = "before it learnt the outcome";

bool meet(const Worker& worker, const Barrier& barrier, std::int64_t number, Time patience,
          const Party& party = {}) {
    const std::string& name = barrier.name();
    const Value generation{"generation", number};
    const Time asked = now();
    worker.journal.record("arriving", name, {generation});
    try {
        const auto arrival = barrier.arrive_and_wait_for(patience, party, worker.stop());
        if (arrival && arrival->generation == number) {
            worker.journal.record(
                "passed", name,
                {generation, {"index", arrival->index}, {"parties", worker.workers}});
            return true;
        }
        worker.journal.record("broke", name, {generation},
                              arrival ? "it passed another generation" : "it timed out");
    } catch (const Broken& error) {
        const std::string_view cause = error.what();
        worker.journal.record(!cause.contains(no_verdict) ? "broke" : "unsure", name,
                              {generation, {"asked", asked}, {"lease", short_lease}}, cause);
    }
    return false;
}

bool meet_and_act(const Worker& worker, const std::string& name, std::int64_t number, Dice& dice) {
    const auto act = [&, asked = now()](const Lease& lease) {
        worker.hold(lease, {.object = name, .asked = asked}, dice.between(0ms, 60ms));
        worker.journal.record("acted", name, {{"generation", number}});
    };
    const Barrier barrier = worker.client.barrier(
        name, worker.workers, {.action = act, .ttl = retention, .lease = short_lease});

    // Now and then a timeout races with the last arrival.
    const Time patience = dice.one_in(20) ? dice.between(0ms, 200ms) : barrier_beat / 2;
    return meet(worker, barrier, number, patience,
                {.id = std::to_string(worker.number), .generation = number});
}

void start_barrier(Worker& worker) {
    worker.repeat("barrier", [&worker](Dice& dice) {
        const std::string name = "barrier-" + std::to_string(worker.await_beat(barrier_beat));
        int passed = 0;
        for (; passed < generations; ++passed) {
            worker.sleep(dice.between(0ms, 200ms));
            if (!meet_and_act(worker, name, passed, dice)) {
                break;
            }
        }
        return passed > 0;
    });
}

// Plain parties that come straight back take the script's short cut, and ask for no reply.
void start_rounds(Worker& worker) {
    worker.repeat("rounds", [&worker](Dice& dice) {
        const Barrier barrier =
            worker.client.barrier("rounds-" + std::to_string(worker.await_beat(barrier_beat)),
                                  worker.workers, {.ttl = retention, .lease = short_lease});
        worker.journal.record("plain", barrier.name());
        // The first is not recorded, since it comes round again after a loss of data.
        int next = 0;
        try {
            next = barrier.arrive_and_wait_for(barrier_beat / 2, {}, worker.stop()) ? 1 : 0;
        } catch (const Broken&) {
            return false;
        }
        while (next > 0 && next <= quick_generations &&
               meet(worker, barrier, next, barrier_beat / 2)) {
            ++next;
            worker.sleep(dice.between(0ms, 12ms));
        }
        return next > 1;
    });
}

const Workload barrier_workload{"barrier", start_barrier};
const Workload rounds_workload{"rounds", start_rounds};

} // namespace
} // namespace latchkey::torture
