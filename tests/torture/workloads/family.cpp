// Shared mutexes, multi-locks and elections, as the holds that they come down to.

#include "torture/worker.hpp"

#include <unistd.h>

#include <stdexcept>

namespace latchkey::torture {
namespace {

/// To the checker, a reader takes one of these and a writer takes them all.
constexpr std::int64_t all_readers = 1000;

Value token_of(const Lease& lease) {
    return {"token", static_cast<std::int64_t>(lease.token())};
}

Duration some_patience(Dice& dice) {
    return dice.one_in(4) ? dice.between(0ms, 500ms) : Duration::forever();
}

/// Goes on with a lease that `Worker::hold` has recorded for each of `objects`.
bool keep(const Worker& worker, const Lease& lease, const std::vector<std::string>& objects,
          Time length) {
    for (const Time until = now() + length; now() < until; worker.sleep(50ms)) {
        const Time look = now();
        if (!lease.valid()) {
            return false;
        }
        for (const std::string& object : objects) {
            worker.journal.record_at(look, "valid", object, {token_of(lease)});
        }
    }
    return true;
}

bool read_or_write(const Worker& worker, const SharedMutex& mutex, bool writes, Dice& dice) {
    worker.sleep(dice.between(0ms, writes ? 2s : 800ms));
    const Terms terms{mutex.name(), now(), writes ? all_readers : 1, all_readers};
    const Duration patience = some_patience(dice);
    auto lease = writes ? mutex.try_acquire_for(patience, worker.stop())
                        : mutex.try_acquire_shared_for(patience, worker.stop());
    if (!lease || !worker.hold(*lease, terms, dice.between(1ms, 200ms))) {
        return false;
    }
    if (!writes || dice.one_in(2)) {
        return true;
    }
    worker.journal.record("downgraded", mutex.name(), {token_of(*lease), {"weight", 1}});
    mutex.downgrade(*lease);
    return keep(worker, *lease, {mutex.name()}, 150ms);
}

void start_shared(Worker& worker) {
    const SharedMutex mutex = worker.client.shared_mutex("shared", {.lease = short_lease});
    for (const bool writes : {false, true}) {
        worker.repeat(writes ? "writer" : "reader", [&worker, mutex, writes](Dice& dice) {
            return read_or_write(worker, mutex, writes, dice);
        });
    }
}

/// One name is taken as a plain mutex, whose tokens must fit in with those of the multi-locks.
bool take_some(const Worker& worker, Dice& dice) {
    worker.sleep(dice.between(0ms, 1500ms));
    std::vector<std::string> names;
    for (int count = 1 + dice.below(3); count > 0; --count) {
        names.push_back("multi-" + std::to_string(dice.below(5)));
    }
    const HoldOptions options{.lease = short_lease, .renew = !dice.one_in(5)};
    const MultiLock all = worker.client.multi_lock(names, options);
    const Lockable lock =
        names.size() == 1 ? Lockable{worker.client.mutex(names.front(), options)} : Lockable{all};

    const Time asked = now();
    auto lease = lock.try_acquire_for(some_patience(dice), worker.stop());
    if (!lease) {
        return false;
    }
    for (const std::string& name : all.names()) {
        worker.hold(*lease, {name, asked, 1, 1, options.renew ? Time{} : short_lease}, 0s);
    }
    const Time length = dice.one_in(30) ? short_lease + 200ms : dice.between(1ms, 200ms);
    return keep(worker, *lease, all.names(), length) && (dice.one_in(2) || lease->release());
}

void start_multi(Worker& worker) {
    worker.repeat("multi", [&worker](Dice& dice) { return take_some(worker, dice); });
}

void start_election(Worker& worker) {
    const Election election = worker.client.election("election", {.lease = short_lease});
    worker.repeat("candidate", [&worker, election](Dice& dice) {
        worker.sleep(dice.between(0ms, 1s));
        const Terms terms{election.name(), now()};
        const auto leadership = election.try_campaign_for(
            some_patience(dice), std::to_string(::getpid()), worker.stop());
        return leadership && worker.hold(*leadership, terms, dice.between(1ms, 400ms));
    });
    worker.repeat("watcher", [&worker, election, term = std::uint64_t{}](Dice&) mutable {
        const auto leader = election.await_change(term, worker.stop());
        if (leader && leader->value != std::to_string(leader->pid)) {
            throw std::logic_error{"the leader has another candidate's value"};
        }
        term = leader ? leader->term : 0;
        return leader.has_value();
    });
}

const Workload shared_workload{"shared", start_shared};
const Workload multi_workload{"multi", start_multi};
const Workload election_workload{"election", start_election};

} // namespace
} // namespace latchkey::torture
