#pragma once

#include "sync/pool.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>

namespace latchkey::sync {

/// What a thread holds through `Mutex::lock`.
struct Ownership {
    Lease lease;
    std::uint64_t depth = 1;
};

/// The calling thread's, or null. What a forked child has inherited is not its own.
[[nodiscard]] Ownership* find_ownership(const Pool& pool);

void add_ownership(const Pool& pool, Lease lease);

/// Undoes one `lock`, also an inherited one. False if there is none.
[[nodiscard]] bool reduce_ownership(const Pool& pool);

} // namespace latchkey::sync
