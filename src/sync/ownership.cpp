#include "sync/ownership.hpp"

#include "sync/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace latchkey::sync {
namespace {

/// By the key of each object.
using Locks = std::unordered_multimap<std::string_view, std::shared_ptr<Ownership>>;

engine::Hold& hold_of(const Ownership& own) {
    return *engine::Core::hold_of(own.lease);
}

// The work that the lock guards may be half done, so it runs out as a dead process's would.
void on_thread_exit(void* locks) {
    const std::unique_ptr<Locks> owned{static_cast<Locks*>(locks)};
    for (const auto& [key, own] : *owned) {
        hold_of(*own).abandon();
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

Locks::iterator find(Locks& locks, const Lock& lock, const engine::Object& object, bool inherited) {
    for (auto [each, end] = locks.equal_range(object.text); each != end; ++each) {
        const Ownership& own = *each->second;
        if (own.lock->core == lock.core && hold_of(own).inherited() == inherited) {
            return each;
        }
    }
    return locks.end();
}

std::shared_ptr<Ownership> find_any(Locks& locks, const Lock& lock, bool inherited) {
    for (const auto& object : lock.objects()) {
        if (const auto found = find(locks, lock, *object, inherited); found != locks.end()) {
            return found->second;
        }
    }
    return nullptr;
}

} // namespace

bool Ownership::covers(const Lock& wanted) const {
    return (is_exclusive() || wanted.is_shared()) &&
           std::ranges::includes(lock->objects(), wanted.objects(), {}, &engine::Object::name,
                                 &engine::Object::name);
}

Ownership* find_ownership(const Lock& lock) {
    return find_any(own_locks(), lock, false).get();
}

void add_ownership(std::shared_ptr<const Lock> lock, Lease lease) {
    const auto own =
        std::make_shared<Ownership>(Ownership{.lock = std::move(lock), .lease = std::move(lease)});
    own->depth(*own->lock) = 1;
    for (const auto& object : own->lock->objects()) {
        own_locks().emplace(object->text, own);
    }
}

bool reduce_ownership(const Lock& lock) {
    Locks& locks = own_locks();
    auto own = find_any(locks, lock, false);
    if (!own) {
        own = find_any(locks, lock, true);
    }
    if (!own || !own->covers(lock) || own->depth(lock) == 0) {
        return false;
    }
    --own->depth(lock);
    if (!own->is_exclusive() && own->reads == 0) {
        for (const auto& object : own->lock->objects()) {
            locks.erase(find(locks, lock, *object, hold_of(*own).inherited()));
        }
    } else if (!own->is_exclusive() && !lock.is_shared()) {
        downgrade(hold_of(*own));
    }
    return true;
}

} // namespace latchkey::sync
