#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

namespace latchkey::torture {
namespace {

constexpr Time latch_beat = 2s;

/// It needs every worker's count, so one that is taken twice opens it early.
Latch latch_for(const Worker& worker, std::int64_t beat) {
    return worker.client.latch("latch-" + std::to_string(beat), worker.workers,
                               {.keep = retention, .ttl = retention});
}

bool count_down(const Worker& worker, Dice& dice) {
    const Latch latch = latch_for(worker, worker.await_beat(latch_beat));
    worker.sleep(dice.between(0ms, latch_beat / 2));
    const Time asked = now();
    worker.journal.record("counting", latch.name(), {{"id", worker.number}});
    if (dice.one_in(3)) {
        latch.count_down_once(std::to_string(worker.number));
        latch.count_down_once(std::to_string(worker.number));
    } else {
        latch.count_down();
    }
    worker.journal.record("counted", latch.name(), {{"id", worker.number}, {"asked", asked}});
    return true;
}

bool wait(const Worker& worker) {
    const std::int64_t beat = worker.await_beat(latch_beat);
    const Latch latch = latch_for(worker, beat);
    const auto saw = [&](std::int64_t left, Time asked) {
        // After that it may have expired, and been made anew.
        if (now() < beat * latch_beat + retention) {
            worker.journal.record("left", latch.name(),
                                  {{"left", left}, {"count", worker.workers}, {"asked", asked}});
        }
    };
    bool opened = false;
    try {
        const Time asked = now();
        worker.journal.record("awaiting", latch.name());
        opened = latch.wait_for(latch_beat * 3 / 4, worker.stop());
        if (opened) {
            saw(0, asked);
        }
    } catch (const Broken& error) {
        if (now() < beat * latch_beat + retention) {
            worker.journal.record("vanished", latch.name(), {{"asked", beat * latch_beat}},
                                  error.what());
        }
    } catch (const Unavailable& error) {
        // What is left after an outage is the most telling.
        worker.journal.record("unavailable", latch.name(), {}, error.what());
    }
    const Time asked = now();
    saw(latch.count(), asked);
    return opened;
}

void start_latch(Worker& worker) {
    worker.repeat("count-down", [&worker](Dice& dice) { return count_down(worker, dice); });
    worker.repeat("latch", [&worker](Dice&) { return wait(worker); });
}

const Workload latch_workload{"latch", start_latch};

} // namespace
} // namespace latchkey::torture
