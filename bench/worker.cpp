#include "worker.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <thread>

namespace bench {
namespace {

void record(const Worker& worker, Clock::duration wait) {
    Tally& tally = worker.tallies[worker.index];
    tally.operations.fetch_add(1, std::memory_order_relaxed);
    if (worker.board.phase != Phase::warming_up) {
        tally.waits.add(wait);
    }
}

void expect(const Worker& worker, bool guarantee) {
    if (!guarantee) {
        ++worker.board.violations;
    }
}

void stop_after_if_ending(Scoreboard& board, std::int64_t round) {
    if (board.phase == Phase::ending) {
        board.last_round = round;
    }
}

std::string latch_name(std::int64_t round) {
    return "latch/" + std::to_string(round);
}

void hold_new_names(const Worker& worker) {
    const std::string prefix = "lock/" + std::to_string(worker.index) + '/';
    for (std::uint64_t pair = 0; worker.board.phase != Phase::ending; ++pair) {
        const std::string name = prefix + std::to_string(pair);
        const auto asked = Clock::now();
        worker.session.acquire(name, worker.workload.permits);
        record(worker, Clock::now() - asked);
        worker.session.release();
    }
}

/// Counts a hold that has just begun, and does its work.
void occupy(const Worker& worker, Clock::time_point asked) {
    auto now = Clock::now();
    record(worker, now - asked);
    std::this_thread::sleep_for(worker.workload.nap);
    for (const auto done = now + worker.workload.work; now < done;) {
        now = Clock::now();
    }
}

void hold_one_name(const Worker& worker) {
    const std::string name = "contended";
    const int permits = worker.workload.permits;
    while (worker.board.phase != Phase::ending) {
        const auto asked = Clock::now();
        worker.session.acquire(name, permits);
        expect(worker, ++worker.board.witness <= permits);
        occupy(worker, asked);
        --worker.board.witness;
        worker.session.release();
    }
}

// A writer weighs as much as all readers together, and so has room only alone.
void read_and_write(const Worker& worker) {
    const std::string name = "contended";
    const auto room = std::ssize(worker.tallies);
    for (std::size_t turn = worker.index; worker.board.phase != Phase::ending; ++turn) {
        const bool writes = turn % 10 == 0;
        const std::int64_t weight = writes ? room : 1;
        const auto asked = Clock::now();
        writes ? worker.session.acquire(name, 1) : worker.session.acquire_shared(name);
        expect(worker, (worker.board.witness += weight) <= room);
        occupy(worker, asked);
        worker.board.witness -= weight;
        worker.session.release();
    }
}

// The two come in either order.
void hold_two_names(const Worker& worker) {
    auto& witnesses = worker.board.witnesses;
    std::minstd_rand random{worker.index + 1};
    while (worker.board.phase != Phase::ending) {
        const std::size_t one = random() % witnesses.size();
        const std::size_t other = (one + 1 + random() % (witnesses.size() - 1)) % witnesses.size();
        const auto asked = Clock::now();
        worker.session.acquire_all({std::to_string(one), std::to_string(other)});
        expect(worker, ++witnesses.at(one) == 1);
        expect(worker, ++witnesses.at(other) == 1);
        occupy(worker, asked);
        --witnesses.at(one);
        --witnesses.at(other);
        worker.session.release();
    }
}

void wait_on_latches(const Worker& worker) {
    for (std::int64_t round = 1; round <= worker.board.last_round; ++round) {
        worker.board.everyone.meet();
        worker.session.wait(latch_name(round));
        worker.tallies[worker.index].woke = Clock::now();
        expect(worker, worker.board.witness == round);
        worker.board.everyone.meet();
    }
}

void open_latches(const Worker& worker) {
    for (std::int64_t round = 1; round <= worker.board.last_round; ++round) {
        const std::string name = latch_name(round);
        stop_after_if_ending(worker.board, round);
        worker.session.arm(name);
        worker.board.everyone.meet();
        std::this_thread::sleep_for(worker.workload.settling());

        ++worker.board.witness;
        const auto opened = Clock::now();
        worker.session.count_down(name);
        worker.board.everyone.meet();

        auto last_woke = opened;
        for (const Tally& tally : worker.tallies) {
            last_woke = std::max(last_woke, tally.woke.load());
        }
        record(worker, last_woke - opened);
    }
}

void meet_at_barrier(const Worker& worker) {
    const std::string name = "barrier";
    const auto parties = std::ssize(worker.tallies);
    for (std::int64_t round = 1; round <= worker.board.last_round; ++round) {
        if (worker.index == 0) {
            stop_after_if_ending(worker.board, round);
        }
        ++worker.board.witness;
        const auto arrived = Clock::now();
        worker.session.arrive_and_wait(name, parties);
        record(worker, Clock::now() - arrived);
        expect(worker, worker.board.witness >= round * parties);
    }
}

} // namespace

void work(const Worker& worker) {
    switch (worker.workload.pattern) {
    case Pattern::new_names:
        hold_new_names(worker);
        break;
    case Pattern::one_name:
        hold_one_name(worker);
        break;
    case Pattern::readers:
        read_and_write(worker);
        break;
    case Pattern::two_names:
        hold_two_names(worker);
        break;
    case Pattern::latch:
        worker.index < worker.workload.parties() ? wait_on_latches(worker) : open_latches(worker);
        break;
    case Pattern::barrier:
        meet_at_barrier(worker);
        break;
    }
}

} // namespace bench
