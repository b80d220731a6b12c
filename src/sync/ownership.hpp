#pragma once

#include "sync/lock.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <memory>

namespace latchkey::sync {

/// What a thread holds through `Lockable::lock`. All the names of a multi-lock share one.
struct Ownership {
    /// What the lease was taken for.
    std::shared_ptr<const Lock> lock;
    Lease lease;
    /// How often it is locked as a writer of all its names, of some of them, and as a reader.
    std::uint64_t writes = 0;
    std::uint64_t partial_writes = 0;
    std::uint64_t reads = 0;

    /// Whether the lease gives all that `wanted` would.
    [[nodiscard]] bool covers(const Lock& wanted) const;
    [[nodiscard]] std::uint64_t& depth(const Lock& side) {
        if (side.is_shared()) {
            return reads;
        }
        return side.objects().size() < lock->objects().size() ? partial_writes : writes;
    }
    [[nodiscard]] bool is_exclusive() const { return writes + partial_writes > 0; }
};

/// The calling thread's hold on any of the lock's objects, or null. What a forked child has
/// inherited is not its own.
[[nodiscard]] Ownership* find_ownership(const Lock& lock);

void add_ownership(std::shared_ptr<const Lock> lock, Lease lease);

/// Undoes one `lock`, also an inherited one. False if there is none. A writer that has also locked
/// as a reader becomes one.
[[nodiscard]] bool reduce_ownership(const Lock& lock);

} // namespace latchkey::sync
