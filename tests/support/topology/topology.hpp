#pragma once

#include "support/topology/certificates.hpp"
#include "support/topology/node.hpp"
#include "testing/temporary_directory.hpp"

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace latchkey::test {

struct TopologyOptions {
    /// For each primary.
    int replicas = 0;

    /// With TLS on, `isolate` and `stall_replication` cannot tell callers apart, and do nothing.
    bool tls = false;

    /// Keeps an append-only file, for `Node::Data::kept`.
    bool persistent = false;

    /// How long a primary is silent before Sentinels or a cluster replace it.
    std::chrono::milliseconds failure_timeout{1000};

    /// More lines for every data server's configuration file.
    std::string configuration{};
};

/// Real servers on loopback, which end with this object or this process. Constructors return once
/// all is healthy. What does not come about in a minute throws. For one thread at a time.
///
/// A `key` picks the shard of a cluster, and means nothing elsewhere.
class Topology {
public:
    Topology(const Topology&) = delete;
    Topology& operator=(const Topology&) = delete;
    virtual ~Topology() = default;

    /// For `Client`. `query` is what follows the `?`, and the authority for TLS is added to it.
    [[nodiscard]] std::string url(std::string query = "min_uptime=0") const;

    /// Every port that a client is given or can discover.
    [[nodiscard]] virtual std::vector<std::uint16_t> client_ports() const = 0;

    /// The data servers, in whatever role and state.
    [[nodiscard]] std::deque<Node>& nodes() { return nodes_; }
    [[nodiscard]] const Certificates& certificates() const { return certificates_.value(); }

    /// The one most lately appointed, which may be down.
    [[nodiscard]] virtual Node& primary(const std::string& key = {}) = 0;

    /// Those that are up, and take themselves for primaries, or for replicas of `primary`.
    [[nodiscard]] std::vector<Node*> primaries();
    [[nodiscard]] std::vector<Node*> replicas_of(const Node& primary);

    /// Kills the primary, and returns its successor. `heal` brings the old one back.
    Node& fail_over(const std::string& key = {});

    /// Returns the successor of a primary that is killed, paused or isolated, once there is one.
    virtual Node& await_successor(const Node& old, const std::string& key = {});

    /// Has a replica take over from a living primary, as an operator would, and returns it.
    virtual Node& switch_over(const std::string& key = {}) = 0;

    /// Silently cuts a node off from the other servers and the Sentinels. Clients still reach it.
    virtual void isolate(Node& node);

    /// Silently stops what passes between a primary and its replicas, and nothing else.
    static void stall_replication(Node& primary);
    static void stall_replica(Node& primary, const Node& replica);

    /// Ends every `isolate` and `stall_replication`. What was held up arrives.
    virtual void reconnect();

    /// Reconnects, resumes and starts everything, and waits until it is healthy.
    virtual void heal(Node::Data data = Node::Data::lost);

    /// All agree on the primaries, and each replica is in step with its own.
    void await_healthy();

    /// Until a new replica has acknowledged something, clients take it to be loading.
    static void await_acknowledgements(const Node& primary);

protected:
    explicit Topology(TopologyOptions options);

    /// `scheme` is `redis` or `rediss`.
    [[nodiscard]] virtual std::string address(const std::string& scheme) const = 0;
    [[nodiscard]] virtual bool is_healthy() = 0;

    [[nodiscard]] const TopologyOptions& options() const { return options_; }
    [[nodiscard]] std::vector<std::uint16_t> announced_ports() const;
    [[nodiscard]] Node& node_announced_at(const std::string& port);
    [[nodiscard]] bool has_replicas_in_step(const Node& primary);

    void launch(Node& node, const std::string& configuration,
                std::vector<std::string> arguments = {}) const;
    void launch_data_server(Node& node, const std::string& configuration) const;
    void launch_primary_and_replicas();

    /// A condition that throws does not hold yet: servers come and go while it is asked.
    static void await(const std::string& what, const std::function<bool()>& condition);

private:
    TopologyOptions options_;
    testing::TemporaryDirectory directory_;
    std::optional<Certificates> certificates_;
    std::deque<Node> nodes_;
};

} // namespace latchkey::test
