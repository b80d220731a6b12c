#pragma once

#include "redis/poll.hpp"

#include <functional>
#include <memory>
#include <string>
#include <variant>

namespace latchkey::redis {

/// How to find a primary. Each function calls back either at once, or from the poll it returns.
struct Locator {
    using Found = std::variant<Endpoint, Failure>;

    std::function<std::unique_ptr<Poll>(Span patience, std::function<void(Found)>)> locate;

    /// Whether others agree that the process at this address is still the primary. It cannot tell
    /// by itself: to it, a replica that was promoted looks like one that died.
    std::function<std::unique_ptr<Poll>(const Endpoint&, const std::string& run_id,
                                        std::function<void(bool)>)>
        vouch{};

    /// Whether those others could appoint a replica that the primary does not list.
    std::function<bool()> has_successors = [] { return false; };
};

/// How long a witness may take.
[[nodiscard]] Span witness_patience(const Session& session);

/// One address, whose name is resolved afresh each time, as a managed service moves it at failover.
[[nodiscard]] Locator fixed_locator(const Session& session, const Endpoint& endpoint);

/// The primary that the Sentinels in the settings name.
[[nodiscard]] Locator sentinel_locator(const Session& session);

} // namespace latchkey::redis
