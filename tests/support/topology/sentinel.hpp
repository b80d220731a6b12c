#pragma once

#include "support/topology/topology.hpp"

namespace latchkey::test {

/// A primary and its replicas, watched by three Sentinels of which two make a quorum.
class Sentinels : public Topology {
public:
    static constexpr const char* service = "locks";

    explicit Sentinels(TopologyOptions options = {.replicas = 1});

    [[nodiscard]] std::deque<Node>& sentinels() { return sentinels_; }

    [[nodiscard]] std::vector<std::uint16_t> client_ports() const override;
    [[nodiscard]] Node& primary(const std::string& key = {}) override;

    /// `SENTINEL FAILOVER`, which leaves the old primary taking writes for a moment.
    Node& switch_over(const std::string& key = {}) override;

    void heal(Node::Data data = Node::Data::lost) override;

private:
    [[nodiscard]] std::string address(const std::string& scheme) const override;
    [[nodiscard]] bool is_healthy() override;

    [[nodiscard]] std::string configuration_of(const Node& sentinel);

    std::deque<Node> sentinels_{3};
};

} // namespace latchkey::test
