// Very many holds, waiters or parties, which wait without threads.

#include "crew.hpp"
#include "probe.hpp"

#include <latchkey/client.hpp>
#include <latchkey/inspect.hpp>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <latch>
#include <vector>

namespace bench {
namespace {

using latchkey::Lease;
using latchkey::Result;

/// Waiters alternate between two clients, so that hand-overs cross from one to the other.
class Pair {
public:
    explicit Pair(const Trial& trial)
        : clients_{latchkey::Client{trial.url()}, latchkey::Client{trial.url()}} {}

    const latchkey::Client& operator[](int number) const {
        return clients_.at(number % 2 == 0 ? 0 : 1);
    }

    void await_waiters(std::string_view name, int count) const {
        await("the waiters", [&] {
            const auto info = clients_[0].describe(name, latchkey::Detail::summary);
            return info && info->waiter_count == count;
        });
    }

private:
    std::array<latchkey::Client, 2> clients_;
};

/// Each waiter goes to the back of the queue again, so that its length stays the same.
class Carousel {
public:
    explicit Carousel(int waiters) : riding_{waiters} {}

    void enqueue(const latchkey::Mutex& mutex) {
        mutex.async_acquire().start([this, mutex](Result<Lease> result) {
            {
                const Lease lease = result.take();
                violated_ = violated_ || last_token_.exchange(lease.token()) >= lease.token();
                ++handovers;
            }
            ending_ ? riding_.count_down() : enqueue(mutex);
        });
    }

    void end() {
        ending_ = true;
        await("the queue to drain", [&] { return riding_.try_wait(); });
        if (violated_) {
            throw Violation{};
        }
    }

    std::atomic<int> handovers;

private:
    std::latch riding_;
    std::atomic<std::uint64_t> last_token_;
    std::atomic<bool> ending_;
    std::atomic<bool> violated_;
};

void print_costs(const Trial& trial, int size, const Load& first, const Load& last, int count) {
    fmt::print("  {:>7}: {} each, {} of server CPU; {}\n", size,
               format_time((last.time - first.time) / count),
               format_time((last.cpu - first.cpu) / count), trial.testbed.longest_script());
}

} // namespace

void measure_holds(const Trial& trial) {
    constexpr int batch = 1000;
    const latchkey::Client client{trial.url()};
    client.ping();
    const double empty = resident_bytes(getpid());
    const auto name = [](int number) { return fmt::format("orders/{}", number); };
    const int count = 10 * trial.crowd;
    std::vector<Lease> leases;
    std::atomic<int> taken;
    for (int number = 1; number <= count; ++number) {
        client.mutex(name(number)).async_acquire().start([&](Result<Lease> result) {
            leases.push_back(result.take());
            ++taken;
        });
        if (number % batch == 0 || number == count) {
            await("the holds", [&] { return taken == number; });
        }
    }
    const Load first = trial.testbed.load();
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(
        std::max<Seconds>(trial.length, latchkey::default_lease + std::chrono::seconds{1}));
    const Seconds busy{static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC};
    const Load last = trial.testbed.load();
    const double bytes = resident_bytes(getpid()) - empty;
    const Seconds length = last.time - first.time;
    const std::string longest = trial.testbed.longest_script();

    int lost = 0;
    for (int number = 1; number <= count; ++number) {
        const bool on_server = number % 100 != 0 || client.mutex(name(number)).is_locked();
        lost += on_server && leases[static_cast<std::size_t>(number - 1)].valid() ? 0 : 1;
    }
    fmt::print("  {} for {:.0f} s: {:.1f}% of a core, {:.0f} bytes each, {} lost; the server "
               "{:.1f}% of a core; {}\n",
               count, length.count(), 100 * busy / length, bytes / count, lost,
               100 * (last.cpu - first.cpu) / length, longest);
}

void measure_queue(const Trial& trial) {
    for (const int waiters : {10, trial.crowd}) {
        const Pair clients{trial};
        Carousel carousel{waiters};
        Lease gate = clients[0].mutex("queue").acquire();
        for (int waiter = 0; waiter < waiters; ++waiter) {
            carousel.enqueue(clients[waiter].mutex("queue", {.fair = true}));
        }
        clients.await_waiters("queue", waiters);
        const Load first = trial.testbed.load();
        gate.release();
        std::this_thread::sleep_for(trial.length);
        const Load last = trial.testbed.load();
        const int handovers = std::max(carousel.handovers.load(), 1);
        carousel.end();
        print_costs(trial, waiters, first, last, handovers);
    }
}

void measure_parties(const Trial& trial) {
    for (const int parties : {10, trial.crowd}) {
        const Pair clients{trial};
        const std::string name = fmt::format("parties/{}", parties);
        const Load first = trial.testbed.load();
        int rounds = 0;
        for (; rounds == 0 || Clock::now() < first.time + trial.length; ++rounds) {
            std::latch waiting{parties};
            std::atomic<int> arrived;
            std::atomic<bool> early;
            for (int party = 0; party < parties; ++party) {
                ++arrived;
                clients[party]
                    .barrier(name, parties)
                    .async_arrive_and_wait()
                    .start([&](Result<latchkey::Arrival> result) {
                        if (result.take().generation != rounds || arrived < parties) {
                            early = true;
                        }
                        waiting.count_down();
                    });
            }
            waiting.wait();
            if (early) {
                throw Violation{};
            }
        }
        print_costs(trial, parties, first, trial.testbed.load(), rounds * parties);
    }
}

void measure_audience(const Trial& trial) {
    const Pair clients{trial};
    std::latch waiting{trial.crowd};
    for (int waiter = 0; waiter < trial.crowd; ++waiter) {
        clients[waiter].latch("audience", 1).async_wait().start([&](Result<void> result) {
            result.take();
            waiting.count_down();
        });
    }
    clients.await_waiters("audience", trial.crowd);
    std::this_thread::sleep_for(trial.length);
    const Load first = trial.testbed.load();
    clients[0].latch("audience").count_down();
    waiting.wait();
    print_costs(trial, trial.crowd, first, trial.testbed.load(), trial.crowd);
}

void measure_expiry(const Trial& trial) {
    constexpr std::chrono::seconds lease{3};
    const latchkey::MutexOptions options{.lease = lease, .fair = true};
    const Pair clients{trial};
    Lease gate = clients[0].mutex("expiry").acquire();
    Process doomed{[&] {
        for (int waiter = 0; waiter < trial.crowd; ++waiter) {
            clients[1].mutex("expiry", options).async_acquire().start([](const Result<Lease>&) {});
        }
        return ::pause();
    }};
    clients.await_waiters("expiry", trial.crowd);
    doomed.kill();
    std::this_thread::sleep_for(lease);
    const Load first = trial.testbed.load();
    gate.release();
    gate = clients[1].mutex("expiry", options).acquire();
    const Load last = trial.testbed.load();
    fmt::print("  {} from the release to the next grant, {} of server CPU; {}\n",
               format_time(last.time - first.time), format_time(last.cpu - first.cpu),
               trial.testbed.longest_script());
}

} // namespace bench
