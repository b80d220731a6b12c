#include "library/fixture.hpp"

namespace latchkey {

void PrintTo(const Arrival& arrival, std::ostream* out) {
    *out << "generation " << arrival.generation << ", index " << arrival.index;
}

} // namespace latchkey

namespace latchkey::test {

Background<Lease> start_acquire(const Exclusive& lock) {
    return Background<Lease>{[=](const std::stop_token& stop) { return lock.acquire(stop); }};
}

Background<Lease> start_acquire(const Semaphore& semaphore, std::int64_t permits) {
    return Background<Lease>{
        [=](const std::stop_token& stop) { return semaphore.acquire(permits, stop); }};
}

Background<void> start_wait(const Latch& latch) {
    return Background<void>{[=](const std::stop_token& stop) { latch.wait(stop); }};
}

Background<Arrival> start_arrival(const Barrier& barrier, const Party& party) {
    return Background<Arrival>{
        [=](const std::stop_token& stop) { return barrier.arrive_and_wait(party, stop); }};
}

Background<Lease> enqueue(const Deployment& redis, const Exclusive& lock) {
    return redis.once_queued([&] { return start_acquire(lock); });
}

Background<Lease> enqueue(const Deployment& redis, const Semaphore& semaphore,
                          std::int64_t permits) {
    return redis.once_queued([&] { return start_acquire(semaphore, permits); });
}

Background<void> enqueue(const Deployment& redis, const Latch& latch) {
    return redis.once_queued([&] { return start_wait(latch); });
}

Background<Arrival> enqueue(const Deployment& redis, const Barrier& barrier, const Party& party) {
    // Turns earlier arrivals into records now, or that growth could be taken for this one.
    static_cast<void>(redis.client().barrier(barrier.name()).waiting());
    return redis.once_queued([&] { return start_arrival(barrier, party); });
}

Client warm_client(const Deployment& redis, const Proxy& proxy, const ClientOptions& options) {
    auto client = redis.client(proxy, options);
    client.latch("warm latch", 1).count_down();
    client.barrier("warm barrier", 1).arrive_and_wait();
    const auto mutex = client.mutex("warm mutex", {.lease = long_lease});
    const auto lease = mutex.acquire();
    // It hears of this only once it has subscribed, so no late re-check gets in a test's way.
    mutex.force_unlock();
    EXPECT_TRUE(eventually([&] { return !lease.valid() && !mutex.is_locked(); }));
    return client;
}

void losing_the_reply(Proxy& proxy, const std::function<void()>& call,
                      const std::function<bool()>& took_effect) {
    const auto discarded = proxy.discarded_bytes();
    proxy.drop_replies();
    Background<void> caller{[&](const std::stop_token&) { call(); }};
    EXPECT_TRUE(eventually([&] { return took_effect() && proxy.discarded_bytes() > discarded; }));
    proxy.heal();
    caller.get();
}

} // namespace latchkey::test
