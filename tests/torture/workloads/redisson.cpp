#include "redis/keyspace.hpp"
#include "torture/worker.hpp"

#include <optional>

namespace latchkey::torture {
namespace {

void start_redisson(Worker& worker) {
    // Named as a native object's key, by which faults and gauges find it.
    const RedissonLock lock = worker.client.redisson().lock(
        redis::object_key(ClientOptions{}.prefix, "redisson").text, {.lease = short_lease});
    worker.repeat("redisson", [&worker, lock](Dice& dice) {
        worker.sleep(dice.between(0ms, 800ms));
        const Terms terms{.object = "redisson", .asked = now()};
        const Duration timeout = dice.one_in(4) ? dice.between(0ms, 300ms) : Duration::forever();
        std::optional<Lease> lease = lock.try_acquire_for(timeout, worker.stop());
        const Time length = dice.one_in(25) ? short_lease : dice.between(1ms, 200ms);
        return lease && worker.hold(*lease, terms, length) && (dice.one_in(2) || lease->release());
    });
}

const Workload redisson_workload{"redisson", start_redisson};

} // namespace
} // namespace latchkey::torture
