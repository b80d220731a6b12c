#pragma once

#include "common.hpp"
#include "connection.hpp"
#include "drivers/driver.hpp"

#include <examples/process.hpp>
#include <latchkey/testing/server.hpp>

#include <list>
#include <optional>
#include <string>

namespace bench {

/// How the servers are laid out. A cluster has neither a delay nor replicas.
struct Setting {
    /// Added to the clients' round trip, and not to the replicas'.
    Seconds delay{};
    int replicas = 0;
    /// More than one make a cluster.
    int shards = 1;

    [[nodiscard]] std::string name() const;
    bool operator==(const Setting&) const = default;
};

/// What the primaries have done so far.
struct Load {
    Clock::time_point time;
    Seconds cpu{};
    /// With those that scripts call.
    double commands = 0;
    double replica_waits = 0;
};

/// Private servers on loopback TCP, without persistence.
class Testbed {
public:
    explicit Testbed(const Setting& setting);

    [[nodiscard]] const Setting& setting() const { return setting_; }
    [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
    /// The median for a client's `PING`.
    [[nodiscard]] Seconds round_trip() const { return round_trip_; }

    void flush();
    Load load();
    std::string server_version();

    void log_slow_scripts();
    /// Describes the longest on the first primary since the last call. The server counts the time
    /// in which it was off the processor too.
    std::string longest_script();

private:
    void add_replica();
    void form_cluster();
    void add_delay();

    Setting setting_;
    Endpoint endpoint_;
    Seconds round_trip_{};
    std::list<latchkey::testing::Server> servers_;
    std::list<Connection> primaries_;
    std::optional<Process> relay_;
};

} // namespace bench
