#pragma once

#include "support/topology/topology.hpp"

#include <limits>

namespace latchkey::test {

/// One slot on its way between two primaries, a step at a time. Making it marks the slot as
/// importing and migrating, and it stays so until `finish`.
class SlotMove {
public:
    SlotMove(int slot, Node& from, Node& to);

    /// Returns how many keys it moved.
    std::size_t move_keys(int at_most = std::numeric_limits<int>::max());
    void move_key(const std::string& key);

    /// Moves the keys that are left, and hands the slot over.
    void finish();

private:
    std::string slot_;
    Node* from_;
    Node* to_;
};

/// Three shards with equal shares of the slots. `url()` names the first node.
class Cluster : public Topology {
public:
    explicit Cluster(TopologyOptions options = {});

    [[nodiscard]] std::vector<std::uint16_t> client_ports() const override;
    [[nodiscard]] Node& primary(const std::string& key = {}) override;

    [[nodiscard]] static int slot_of(const std::string& key);
    [[nodiscard]] Node& owner_of(int slot);

    /// To `to`, or else to some other primary.
    [[nodiscard]] SlotMove begin_move(int slot, Node* to = nullptr);

    /// `CLUSTER FAILOVER`, which loses no write.
    Node& switch_over(const std::string& key = {}) override;

    /// A primary that is cut off goes on serving clients for `failure_timeout`.
    void isolate(Node& node) override;
    void reconnect() override;

private:
    [[nodiscard]] std::string address(const std::string& scheme) const override;
    [[nodiscard]] bool is_healthy() override;

    void add_node();

    /// Node for node, the gates of the cluster bus, and what is behind them.
    struct Bus {
        testing::ReservedPort port;
        Relay gate{port.number};
        std::string node_id;
    };
    std::deque<Bus> buses_;
};

} // namespace latchkey::test
