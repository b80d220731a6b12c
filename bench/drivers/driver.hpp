#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// One thread's way to the primitives under test.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    virtual ~Session() = default;

    /// Takes a lock, or one permit if there are several. A session has one hold at a time.
    virtual void acquire(const std::string& name, int permits) = 0;
    /// As a reader of that lock.
    virtual void acquire_shared(const std::string& name) = 0;
    virtual void acquire_all(std::vector<std::string> names) = 0;
    virtual void release() = 0;

    /// Creates a latch of one.
    virtual void arm(const std::string& name) = 0;
    virtual void count_down(const std::string& name) = 0;
    virtual void wait(const std::string& name) = 0;

    /// A session uses one barrier only.
    virtual void arrive_and_wait(const std::string& name, std::int64_t parties) = 0;
};

struct Endpoint {
    std::string url;
    /// On the loopback address.
    int port = 0;
    /// Of any one replica, if there is one.
    int replica_port = 0;
};

/// Holds what the threads of one process share, and gives each its session.
using SessionFactory = std::function<std::unique_ptr<Session>()>;

SessionFactory connect_latchkey(const Endpoint& server);
SessionFactory connect_confirmed(const Endpoint& server);
SessionFactory connect_async(const Endpoint& server);
SessionFactory connect_election(const Endpoint& server);
SessionFactory connect_phaser(const Endpoint& server);
SessionFactory connect_redisson(const Endpoint& server);
SessionFactory connect_baseline(const Endpoint& server);
SessionFactory connect_unguarded(const Endpoint& server);

/// One contender.
struct Driver {
    std::string_view name;
    std::string_view description;
    /// Called once in each process.
    SessionFactory (*connect)(const Endpoint&);
    bool by_default = true;
    /// The workloads that it runs, if not all.
    std::array<std::string_view, 5> only{};

    [[nodiscard]] bool runs(std::string_view workload) const {
        return only.front().empty() || std::ranges::count(only, workload) > 0;
    }
};

inline constexpr std::array drivers{
    Driver{"latchkey", "this library, with its default options", connect_latchkey},
    Driver{"baseline", "SET NX PX or a counter, a connection per thread, polling every 1 ms",
           connect_baseline},
    Driver{"confirmed",
           "Lease::release(), which waits for the server",
           connect_confirmed,
           true,
           {"solo"}},
    Driver{"async", "the async_ members, with a thread that waits for each callback",
           connect_async},
    Driver{"election", "an Election as the lock", connect_election, true, {"handoff"}},
    Driver{"phaser", "a Phaser as the barrier", connect_phaser, true, {"barrier"}},
    Driver{"compat",
           "this library's Redisson-compatible objects",
           connect_redisson,
           true,
           {"solo", "hot", "handoff", "permits", "latch"}},
    Driver{"unguarded", "never waits; shows that the checks can fail", connect_unguarded, false},
};

} // namespace bench
