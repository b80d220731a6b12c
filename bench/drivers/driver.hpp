#pragma once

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

/// When a driver runs without being named.
enum class Turn : std::uint8_t { always, without_peers, with_peers, never };

/// One contender.
struct Driver {
    /// Its library's, and after a slash the variant, if any.
    std::string_view name;
    std::string_view description;
    Turn turn = Turn::without_peers;
    /// The workloads that it runs, if not all.
    std::string_view only{};
    /// Called once in each process.
    SessionFactory (*connect)(const Endpoint&) = nullptr;
    /// In place of that, a program for `Peer`. Its paths start at the root of the repository.
    std::string_view command{};
    /// The program runs the clients of all of a workload's processes.
    bool one_process = false;

    [[nodiscard]] bool is_peer() const { return connect == nullptr; }
    [[nodiscard]] bool has_jit() const {
        return command.starts_with("java") || command.starts_with("node");
    }
    [[nodiscard]] std::string_view library() const { return name.substr(0, name.find('/')); }
    [[nodiscard]] bool runs(std::string_view workload) const {
        return only.empty() || only.contains(workload);
    }
};

inline constexpr std::array drivers{
    Driver{"latchkey", "this library, with its default options", Turn::always, "",
           connect_latchkey},
    Driver{"confirmed", "Lease::release(), which waits for the server", Turn::always, "solo",
           connect_confirmed},
    Driver{"baseline", "SET NX PX or a counter, a connection per thread, polling every 1 ms",
           Turn::always, "", connect_baseline},
    Driver{"async", "the async_ members, with a thread that waits for each callback",
           Turn::without_peers, "", connect_async},
    Driver{"election", "an Election as the lock", Turn::without_peers, "handoff", connect_election},
    Driver{"phaser", "a Phaser as the barrier", Turn::without_peers, "barrier", connect_phaser},
    Driver{"compat", "this library's Redisson-compatible objects", Turn::without_peers,
           "solo hot handoff permits latch", connect_redisson},
    Driver{"unguarded", "never waits; shows that the checks can fail", Turn::never, "",
           connect_unguarded},
    Driver{"redisson", "Redisson, with all clients in one JVM", Turn::with_peers,
           "solo many hot handoff permits latch barrier", nullptr,
           "java @bench/peers/redisson/options -cp "
           "build/peers/redisson:build/peers/redisson/jars/* Driver",
           true},
    Driver{"redisson/jvms", "Redisson, with a JVM for each process", Turn::with_peers,
           "hot handoff permits latch barrier", nullptr,
           "java -XX:TieredStopAtLevel=1 @bench/peers/redisson/options -cp "
           "build/peers/redisson:build/peers/redisson/jars/* Driver"},
    Driver{"rueidislock", "rueidislock, woken by key tracking", Turn::with_peers,
           "solo many hot handoff", nullptr, "build/peers/rueidislock"},
    Driver{"rueidislock/polling", "rueidislock, polling every 20 ms", Turn::with_peers,
           "solo many hot handoff", nullptr, "build/peers/rueidislock -polling"},
    Driver{"redis-semaphore", "redis-semaphore, polling every 10 ms", Turn::with_peers,
           "solo many hot handoff permits", nullptr,
           "node build/peers/redis-semaphore/driver.mjs 10"},
    Driver{"redis-semaphore/1ms", "redis-semaphore, polling every 1 ms", Turn::with_peers,
           "hot handoff permits", nullptr, "node build/peers/redis-semaphore/driver.mjs 1"},
};

} // namespace bench
