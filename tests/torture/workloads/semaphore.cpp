#include "torture/worker.hpp"

namespace latchkey::torture {
namespace {

constexpr int all_permits = 5;

bool take_permits(const Worker& worker, const Semaphore& semaphore, int weight, Dice& dice) {
    worker.sleep(dice.between(0ms, 1500ms));
    const Terms terms{semaphore.name(), now(), weight, all_permits};
    const Duration patience = dice.one_in(4) ? dice.between(0ms, 500ms) : Duration::forever();
    const auto lease = semaphore.try_acquire_for(patience, weight, worker.stop());
    return lease && worker.hold(*lease, terms, dice.between(1ms, 600ms));
}

/// The two threads never ask for the same weight. So they share no turn, and each token must be
/// higher than all that were held before it was asked for.
void start_semaphore(Worker& worker) {
    const auto semaphore = worker.client.semaphore("semaphore", all_permits, {.lease = long_lease});
    worker.repeat("one-permit", [&worker, semaphore](Dice& dice) {
        return take_permits(worker, semaphore, 1, dice);
    });
    worker.repeat("many-permits", [&worker, semaphore](Dice& dice) {
        return take_permits(worker, semaphore, dice.one_in(4) ? 3 + dice.below(3) : 2, dice);
    });
}

const Workload semaphore_workload{"semaphore", start_semaphore};

} // namespace
} // namespace latchkey::torture
