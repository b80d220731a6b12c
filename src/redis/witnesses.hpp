#pragma once

#include "redis/locator.hpp"

#include <functional>
#include <memory>
#include <string>

namespace latchkey::redis {

/// Asks others whether a primary still is one, and remembers how lately they have said so.
class Witnesses {
public:
    Witnesses(const Session& session, const Locator& locator);

    /// Soon, and not too often; nothing happens if a question is open. `done` may call `forget`.
    void ask(const Endpoint& primary, const std::string& run_id, std::function<void(bool)> done);

    /// Their word is good for about a second, which is less than a failover takes.
    [[nodiscard]] bool have_vouched() const;

    /// Drops their word, and an open question.
    void forget();

private:
    const Session& session_;
    const Locator& locator_;
    std::function<void()> question_;
    Timer turn_;
    std::unique_ptr<Poll> poll_;
    Instant asked_{};
    Instant good_until_{};
};

} // namespace latchkey::redis
