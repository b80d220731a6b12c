#pragma once

#include "support/background.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/topology/cluster.hpp"
#include "support/topology/front.hpp"
#include "support/topology/replicated.hpp"
#include "support/topology/sentinel.hpp"

#include <latchkey/client.hpp>
#include <latchkey/errors.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <string>

namespace latchkey::test {

using namespace std::chrono_literals;

/// Outlasts every test, so it is neither expiry nor renewal that makes one pass.
inline constexpr HoldOptions lasting{.lease = 5min};

/// Has to be renewed several times in a test, and can be on a loaded machine.
inline constexpr HoldOptions brief{.lease = 2s};

/// Longer than the time between a waiter's re-checks.
inline constexpr std::chrono::milliseconds a_recheck = 1s;

/// A failure timeout for tests in which nothing is to fail over by itself.
inline constexpr std::chrono::milliseconds never_fails = 2min;

/// Where the object of that name is stored.
[[nodiscard]] std::string key_of(const std::string& name);
[[nodiscard]] bool stores(const Node& node, const std::string& name);

/// How many times a server has run `command`, in lower case.
[[nodiscard]] long long calls_of(const Node& node, const std::string& command);

[[nodiscard]] Background<Lease> start_acquire(const Mutex& mutex);

/// These return once `primary` has the waiter.
[[nodiscard]] Background<Lease> enqueue(const Node& primary, const Mutex& mutex);
[[nodiscard]] Background<void> enqueue(const Node& primary, const Latch& latch);
[[nodiscard]] Background<Arrival> enqueue(const Node& primary, const Barrier& barrier);

/// True once a renewal has succeeded; false if the lease is lost first.
[[nodiscard]] bool is_renewed(const Lease& lease);

/// Takes every primitive through its paces. Objects are named `name` and a suffix.
void expect_working(const Client& client, const std::string& name = "paces");

/// The message of the `Misconfigured` with which a lock is refused.
[[nodiscard]] std::string refusal_of(const Client& client);

} // namespace latchkey::test
