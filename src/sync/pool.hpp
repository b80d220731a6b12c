#pragma once

#include "engine/core.hpp"
#include "sync/claim.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

namespace latchkey::sync {

/// What `Mutex` and `Semaphore` are faces on: a mutex is a pool of one permit.
struct Pool {
    std::shared_ptr<engine::Core> core;
    /// For one permit.
    Claim claim;

    [[nodiscard]] static std::shared_ptr<const Pool> make(std::shared_ptr<engine::Core> core,
                                                          Claim claim);

    [[nodiscard]] const engine::Object& object() const { return *claim.object; }

    /// Empty if busy.
    [[nodiscard]] std::optional<Lease> acquire(std::int64_t weight, Duration timeout,
                                               const std::stop_token& stop) const;

    [[nodiscard]] std::int64_t available() const;
    [[nodiscard]] std::vector<Holder> holders() const;
    [[nodiscard]] bool revoke() const;
    void resize(std::optional<std::int64_t> permits) const;
};

} // namespace latchkey::sync
