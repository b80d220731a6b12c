#pragma once

#include "support/topology/topology.hpp"

namespace latchkey::test {

/// A primary and its replicas behind one address that moves at failover, as a managed service has.
/// This object is the service's manager: nothing is promoted until it is asked. With no replicas it
/// is a single server, which clients reach directly.
class Replicated : public Topology {
public:
    explicit Replicated(TopologyOptions options = {});

    [[nodiscard]] std::vector<std::uint16_t> client_ports() const override;
    [[nodiscard]] Node& primary(const std::string& /*key*/ = {}) override { return *primary_; }

    /// Promotes the replica that has the most, and moves the address. Open connections stay.
    Node& await_successor(const Node& old, const std::string& key = {}) override;

    /// The old primary keeps its connections, and answers writes on them with `READONLY`.
    Node& switch_over(const std::string& key = {}) override;

    void heal(Node::Data data = Node::Data::lost) override;

    [[nodiscard]] Relay& endpoint() { return endpoint_; }

private:
    [[nodiscard]] std::string address(const std::string& scheme) const override;
    [[nodiscard]] bool is_healthy() override { return has_replicas_in_step(*primary_); }

    void appoint(Node& node);
    void follow_primary(const Node& node) const;

    Relay endpoint_;
    Node* primary_ = nullptr;
};

} // namespace latchkey::test
