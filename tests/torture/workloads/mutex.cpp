#include "torture/worker.hpp"

#include <mutex>
#include <optional>

namespace latchkey::torture {
namespace {

/// Takes the lock in any of the ways that there are, and lets it go in either.
bool use(const Worker& worker, const Mutex& mutex, Dice& dice, Time length, Time limit = {}) {
    const Terms terms{.object = mutex.name(), .asked = now(), .limit = limit};
    std::optional<Lease> lease;
    switch (dice.below(8)) {
    case 0:
        lease = mutex.try_acquire();
        break;
    case 1:
        lease = mutex.try_acquire_for(dice.between(1ms, 500ms), worker.stop());
        break;
    case 2: {
        mutex.lock(worker.stop());
        const std::scoped_lock guard{std::adopt_lock, mutex};
        return worker.hold(mutex.current_lease(), terms, length);
    }
    default:
        lease = mutex.acquire(worker.stop());
    }
    return lease && worker.hold(*lease, terms, length) && (dice.one_in(2) || lease->release());
}

void contend(Worker& worker, const Mutex& mutex, Time rare_length, Time limit = {}) {
    worker.repeat(mutex.name(), [&worker, mutex, rare_length, limit](Dice& dice) {
        worker.sleep(dice.between(0ms, 800ms));
        const Time length = dice.one_in(25) ? rare_length : dice.between(1ms, 300ms);
        return use(worker, mutex, dice, length, limit);
    });
}

void start_plain(Worker& worker) {
    contend(worker, worker.client.mutex("mutex", {.lease = long_lease}), long_lease / 2);
}

void start_fair(Worker& worker) {
    contend(worker, worker.client.mutex("fair", {.lease = short_lease, .fair = true}), short_lease);
}

void start_fixed(Worker& worker) {
    constexpr Time limit = 600ms;
    const Mutex mutex = worker.client.mutex("fixed", {.lease = limit, .renew = false});
    contend(worker, mutex, 2 * limit, limit);
}

void start_forced(Worker& worker) {
    const Mutex mutex = worker.client.mutex("forced", {.lease = short_lease});
    worker.repeat("forced", [&worker, mutex](Dice& dice) {
        worker.sleep(dice.between(500ms, 2s));
        if (dice.one_in(3)) {
            mutex.force_unlock();
        }
        return use(worker, mutex, dice, dice.between(1ms, 400ms));
    });
}

const Workload plain{"mutex", start_plain};
const Workload fair{"fair", start_fair};
const Workload fixed{"fixed", start_fixed};
const Workload forced{"forced", start_forced};

} // namespace
} // namespace latchkey::torture
