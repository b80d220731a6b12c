#pragma once

#include "library/exclusive.hpp"
#include "support/background.hpp"
#include "support/deployment.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"

#include <latchkey/latchkey.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <ostream>
#include <string>

namespace latchkey {

void PrintTo(const Arrival& arrival, std::ostream* out);

} // namespace latchkey

namespace latchkey::test {

using namespace std::chrono_literals;

/// Quick to run out, yet long enough to be renewed on a loaded machine.
inline constexpr std::chrono::milliseconds short_lease = 1s;

/// Its margin, 150 ms, lets a loaded machine tell the holder of a loss before the next grant.
inline constexpr HoldOptions wide_margin{.lease = 3s};

/// Outlasts every wait of a test, so it is not expiry that makes a test with this lease pass.
inline constexpr std::chrono::milliseconds long_lease = 5min;

/// How long a test watches for something that must not happen.
inline constexpr std::chrono::milliseconds a_while = 250ms;

/// Longer than the time between a waiter's re-checks.
inline constexpr std::chrono::milliseconds a_recheck = 1s;

/// The most that "at once" or "within about a second" may take on a loaded machine.
inline constexpr std::chrono::milliseconds promptly = 3s;

/// These return once the call is under way, which may be before the server knows of it.
Background<Lease> start_acquire(const Exclusive& lock);
Background<Lease> start_acquire(const Semaphore& semaphore, std::int64_t permits);
Background<void> start_wait(const Latch& latch);
Background<Arrival> start_arrival(const Barrier& barrier, const Party& party = {});

/// These return once the server has the waiter. It must be its client's only one for that name.
Background<Lease> enqueue(const Deployment& redis, const Exclusive& lock);
Background<Lease> enqueue(const Deployment& redis, const Semaphore& semaphore,
                          std::int64_t permits);
Background<void> enqueue(const Deployment& redis, const Latch& latch);
Background<Arrival> enqueue(const Deployment& redis, const Barrier& barrier,
                            const Party& party = {});

/// A client behind `proxy` that is connected and has used every primitive, so that its next request
/// is the one which the test means to strike.
Client warm_client(const Deployment& redis, const Proxy& proxy, const ClientOptions& options = {});

/// Runs `call` so that the server acts on its request, as seen by `took_effect`, but the reply is
/// lost with the connection.
void losing_the_reply(Proxy& proxy, const std::function<void()>& call,
                      const std::function<bool()>& took_effect);

/// The contract that `Mutex` and `Semaphore` share. Each test runs once for each.
class Hold : public ::testing::TestWithParam<std::string> {
protected:
    static constexpr HoldOptions lasting{.lease = long_lease};
    static constexpr HoldOptions brief{.lease = short_lease};

    [[nodiscard]] static Exclusive lock_of(const Client& client,
                                           const HoldOptions& options = lasting,
                                           std::string_view name = "orders") {
        return {GetParam(), client, name, options};
    }

    /// The same lock, through a client of its own.
    [[nodiscard]] Exclusive new_contender(const HoldOptions& options = lasting) const {
        return lock_of(redis.client(), options);
    }

    Deployment redis;
    Exclusive lock = new_contender();
};

} // namespace latchkey::test
