#pragma once

#include "engine/hold.hpp"
#include "engine/object.hpp"
#include "redis/fields.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::sync {

/// Null if busy.
using Grant = std::shared_ptr<engine::Hold>;

/// What a caller wants of a mutex or semaphore.
struct Claim {
    std::shared_ptr<const engine::Object> object;
    HoldOptions options;
    bool semaphore = false;
    /// The number that the handle declares.
    std::optional<std::int64_t> permits{};
    std::int64_t weight = 1;

    /// None for a mutex, whose requests are the most frequent.
    [[nodiscard]] redis::Fields declaration() const {
        redis::Fields fields;
        fields.add("semaphore", semaphore).add("permits", permits);
        return fields;
    }
};

} // namespace latchkey::sync
