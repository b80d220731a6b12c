// Threads of one client come on the same beat and leave at once, so that one grant serves several.

#include "torture/worker.hpp"

namespace latchkey::torture {
namespace {

template <class Pool>
void crowd(Worker& worker, const Pool& pool, int capacity, Time period) {
    for (const char* thread : {"-a", "-b", "-c"}) {
        worker.repeat(pool.name() + thread, [&worker, pool, capacity, period](Dice&) {
            worker.await_beat(period);
            const auto once = [&] {
                // A permit that is passed on has a token from before it was asked for.
                const Terms terms{pool.name(), capacity == 1 ? now() : Time{}, 1, capacity};
                return worker.hold(pool.acquire(worker.stop()), terms, 0s);
            };
            const bool first = once();
            return first && once();
        });
    }
}

void start_turns(Worker& worker) {
    constexpr int permits = 2;
    const HoldOptions options{.lease = short_lease};
    crowd(worker, worker.client.mutex("turns", options), 1, 1900ms);
    crowd(worker, worker.client.semaphore("permit-turns", permits, options), permits, 3700ms);
}

const Workload turns_workload{"turns", start_turns};

} // namespace
} // namespace latchkey::torture
