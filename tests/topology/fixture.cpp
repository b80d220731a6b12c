#include "topology/fixture.hpp"

#include "redis/keyspace.hpp"
#include "support/deployment.hpp"

#include <cstdlib>

namespace latchkey::test {
namespace {

/// Sentinels and cluster nodes stop for each fsync, which on a busy disk takes seconds.
// NOLINTNEXTLINE(concurrency-mt-unsafe): before main
[[maybe_unused]] const int files_in_memory = ::setenv("TMPDIR", "/dev/shm", 0);

std::size_t size_of(const Node& primary, const std::string& name) {
    return primary.command({"DUMP", key_of(name)}).text.size();
}

template <class Result>
Background<Result> once_queued(const Node& primary, const std::string& name,
                               std::function<Result(std::stop_token)> wait) {
    const auto before = size_of(primary, name);
    Background<Result> waiter{std::move(wait)};
    EXPECT_TRUE(eventually([&] { return size_of(primary, name) >= before + least_record_size; }));
    return waiter;
}

void expect_working_holds(const Client& client, const std::string& name) {
    const auto mutex = client.mutex(name + " mutex", lasting);
    auto lease = mutex.acquire();
    EXPECT_FALSE(mutex.try_acquire_for(20ms));
    EXPECT_EQ(mutex.holders().size(), 1);
    auto waiter = start_acquire(mutex);
    EXPECT_TRUE(mutex.force_unlock());
    EXPECT_GT(waiter.get().token(), lease.token());
    EXPECT_FALSE(lease.release());

    const auto semaphore = client.semaphore(name + " semaphore", 2);
    semaphore.set_permits(3);
    EXPECT_TRUE(semaphore.acquire(3).release());
    semaphore.reset_permits();
}

} // namespace

std::string key_of(const std::string& name) {
    return redis::object_key("latchkey", name).text;
}

bool stores(const Node& node, const std::string& name) {
    return !node.command({"KEYS", key_of(name)}).elements.empty();
}

long long calls_of(const Node& node, const std::string& command) {
    const auto line = field_of(node.command({"INFO", "commandstats"}).text, "cmdstat_" + command);
    return line.empty() ? 0 : std::stoll(line.substr(line.find('=') + 1));
}

Background<Lease> start_acquire(const Mutex& mutex) {
    return Background<Lease>{[=](const std::stop_token& stop) { return mutex.acquire(stop); }};
}

Background<Lease> enqueue(const Node& primary, const Mutex& mutex) {
    return once_queued<Lease>(primary, mutex.name(),
                              [=](const std::stop_token& stop) { return mutex.acquire(stop); });
}

Background<void> enqueue(const Node& primary, const Latch& latch) {
    latch.create();
    return once_queued<void>(primary, latch.name(),
                             [=](const std::stop_token& stop) { latch.wait(stop); });
}

Background<Arrival> enqueue(const Node& primary, const Barrier& barrier) {
    barrier.create();
    return once_queued<Arrival>(primary, barrier.name(), [=](const std::stop_token& stop) {
        return barrier.arrive_and_wait(stop);
    });
}

bool is_renewed(const Lease& lease) {
    auto last = lease.remaining();
    const auto rose_or_ended = [&] {
        const auto before = std::exchange(last, lease.remaining());
        return last > before || !lease.valid();
    };
    return eventually(rose_or_ended) && lease.valid();
}

void expect_working(const Client& client, const std::string& name) {
    expect_working_holds(client, name);

    const auto latch = client.latch(name + " latch", {.ttl = 1h});
    EXPECT_TRUE(latch.try_set_count(2));
    latch.count_down();
    EXPECT_FALSE(latch.wait_for(20ms));
    EXPECT_TRUE(latch.count_down_once("last"));
    EXPECT_TRUE(latch.wait_for(patience));

    const auto barrier = client.barrier(name + " barrier", 2);
    Background<Arrival> other{
        [&](const std::stop_token& stop) { return barrier.arrive_and_wait(stop); }};
    const auto arrival = barrier.arrive_and_wait_for(patience);
    EXPECT_EQ(other.get().generation, arrival.value().generation);
}

std::string refusal_of(const Client& client) {
    return message_of<Misconfigured>(
        [&] { return client.mutex("orders").try_acquire_for(patience); });
}

} // namespace latchkey::test
