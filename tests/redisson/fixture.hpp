#pragma once

#include "support/background.hpp"
#include "support/deployment.hpp"
#include "support/expect.hpp"

#include <latchkey/latchkey.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <string>

namespace latchkey::test {

using namespace std::chrono_literals;

inline constexpr HoldOptions lasting{.lease = 5min};
inline constexpr HoldOptions brief{.lease = 1s};

/// How long a test watches for something that must not happen.
inline constexpr std::chrono::milliseconds a_moment = 50ms;

[[nodiscard]] inline Background<Lease> start_acquire(const RedissonLock& lock) {
    return Background<Lease>{[=](const std::stop_token& stop) { return lock.acquire(stop); }};
}

/// Whether `wake` ends `wait` sooner than a re-check, which is 700 ms away, in one of five rounds.
[[nodiscard]] inline bool is_woken(const std::function<void()>& prepare,
                                   const std::function<void(std::stop_token)>& wait,
                                   const std::function<void()>& wake) {
    for (int round = 0; round < 5; ++round) {
        prepare();
        const Stopwatch stopwatch;
        Background<void> waiter{wait};
        EXPECT_FALSE(waiter.ends_within(2 * a_moment));
        wake();
        waiter.get();
        if (stopwatch.elapsed() < 600ms) {
            return true;
        }
    }
    return false;
}

/// Two clients, as two processes would be.
class TwoSides : public ::testing::Test {
protected:
    /// Runs `call` on a client that loses the reply once `took_effect`, and so sends it again.
    void losing_a_reply(const std::function<void(const Redisson&, std::stop_token)>& call,
                        const std::function<bool()>& took_effect,
                        const std::function<void(Background<void>&)>& meanwhile = {}) {
        Proxy& proxy = redis.add_proxy();
        const Redisson remote = remote_client.emplace(redis.client(proxy)).redisson();
        // Connects to the shard that the name is on.
        static_cast<void>(remote.lock("{x}warm").is_locked());
        proxy.drop_replies();
        Background<void> caller{[&](const std::stop_token& stop) { call(remote, stop); }};
        EXPECT_TRUE(eventually([&] { return took_effect() && proxy.discarded_bytes() > 0; }));
        meanwhile ? meanwhile(caller) : void();
        proxy.heal();
        caller.get();
    }

    Deployment redis;
    Redisson one = redis.client().redisson();
    Redisson other = redis.client().redisson();
    std::optional<Client> remote_client;
};

} // namespace latchkey::test
