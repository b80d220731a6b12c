#pragma once

#include "engine/object.hpp"
#include "redis/fields.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace latchkey::sync {

/// What a caller wants of a mutex, semaphore or election.
struct Claim {
    enum class Kind : std::uint8_t { mutex, semaphore, election };

    std::shared_ptr<const engine::Object> object;
    HoldOptions options;
    Kind kind = Kind::mutex;
    /// It needs a grant of its own, and takes no part in a turn.
    bool alone = false;
    /// The number that the handle declares.
    std::optional<std::int64_t> permits{};
    /// 0 for a reader of a mutex.
    std::int64_t weight = 1;
    /// A candidate's.
    std::shared_ptr<const std::string> value{};

    [[nodiscard]] bool is_shared() const { return weight == 0; }
    [[nodiscard]] bool takes_turns() const { return options.renew && !options.fair && !alone; }

    /// None for a mutex, whose requests are the most frequent.
    [[nodiscard]] redis::Fields declaration() const {
        redis::Fields fields;
        fields.add("semaphore", kind == Kind::semaphore).add("permits", permits);
        fields.add("election", kind == Kind::election);
        return fields;
    }
};

} // namespace latchkey::sync
