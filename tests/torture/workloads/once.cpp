#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

namespace latchkey::torture {
namespace {

constexpr Time once_beat = 3s;

struct PlannedFailure {};

bool call(const Worker& worker, Dice& dice) {
    const std::int64_t beat = worker.await_beat(once_beat);
    const std::string name = "once-" + std::to_string(beat);
    worker.sleep(dice.between(0ms, once_beat / 2));

    const Time asked = now();
    const auto function = [&](const Lease& lease) {
        const Time began = now();
        // After its retention, a success may be forgotten.
        if (lease.valid() && began < beat * once_beat + retention) {
            worker.journal.record_at(began, "began", name);
        }
        worker.hold(lease, {.object = name, .asked = asked}, dice.between(1ms, 500ms));
        if (dice.one_in(3)) {
            throw PlannedFailure{};
        }
        worker.journal.record("succeeded", name);
    };
    try {
        worker.client.call_once(name, function, {.lease = short_lease, .keep = retention},
                                worker.stop());
    } catch (const PlannedFailure&) {
        return false;
    } catch (const LeaseLost&) {
        return false;
    }
    worker.journal.record("done", name, {{"asked", asked}});
    return true;
}

void start_once(Worker& worker) {
    worker.repeat("once", [&worker](Dice& dice) { return call(worker, dice); });
}

const Workload once_workload{"once", start_once};

} // namespace
} // namespace latchkey::torture
