#include "sync/ownership.hpp"

#include <pthread.h>

#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace latchkey::sync {
namespace {

struct Locked {
    const engine::Core* core;
    /// Keeps the map's key alive.
    std::shared_ptr<const engine::Object> object;
    Ownership ownership;

    [[nodiscard]] engine::Hold& hold() const { return *engine::Core::hold_of(ownership.lease); }
};

using Locks = std::unordered_multimap<std::string_view, Locked>;

// The work that the lock guards may be half done, so it runs out as a dead process's would.
void on_thread_exit(void* locks) {
    const std::unique_ptr<Locks> owned{static_cast<Locks*>(locks)};
    for (const auto& [name, locked] : *owned) {
        locked.hold().abandon();
    }
}

// Not thread_local: that would be destroyed before a guard in static storage unlocks.
Locks& own_locks() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        pthread_key_create(&made, on_thread_exit);
        return made;
    }();
    if (pthread_getspecific(key) == nullptr) {
        pthread_setspecific(key, new Locks);
    }
    return *static_cast<Locks*>(pthread_getspecific(key));
}

Locks::iterator find(Locks& locks, const Pool& pool, bool inherited) {
    for (auto [each, end] = locks.equal_range(pool.object().name); each != end; ++each) {
        if (each->second.core == pool.core.get() && each->second.hold().inherited() == inherited) {
            return each;
        }
    }
    return locks.end();
}

} // namespace

Ownership* find_ownership(const Pool& pool) {
    Locks& locks = own_locks();
    const auto found = find(locks, pool, false);
    return found == locks.end() ? nullptr : &found->second.ownership;
}

void add_ownership(const Pool& pool, Lease lease) {
    own_locks().emplace(pool.object().name, Locked{.core = pool.core.get(),
                                                   .object = pool.claim.object,
                                                   .ownership = {.lease = std::move(lease)}});
}

bool reduce_ownership(const Pool& pool) {
    Locks& locks = own_locks();
    auto found = find(locks, pool, false);
    if (found == locks.end()) {
        found = find(locks, pool, true);
    }
    if (found == locks.end()) {
        return false;
    }
    if (--found->second.ownership.depth == 0) {
        locks.erase(found);
    }
    return true;
}

} // namespace latchkey::sync
