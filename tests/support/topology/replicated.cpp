#include "support/topology/replicated.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace latchkey::test {
namespace {

Node& most_advanced(const std::vector<Node*>& replicas) {
    if (replicas.empty()) {
        throw std::runtime_error{"no replica is up"};
    }
    return *std::ranges::max(
        replicas, {}, [](const Node* node) { return std::stoll(node->info("slave_repl_offset")); });
}

} // namespace

Replicated::Replicated(TopologyOptions options) : Topology{std::move(options)} {
    launch_primary_and_replicas();
    appoint(nodes().front());
}

std::vector<std::uint16_t> Replicated::client_ports() const {
    return {options().replicas == 0 ? primary_->client_port() : endpoint_.port()};
}

std::string Replicated::address(const std::string& scheme) const {
    return fmt::format("{}://127.0.0.1:{}", scheme, client_ports().front());
}

Node& Replicated::await_successor(const Node& old, const std::string& /*key*/) {
    if (primary_ == &old) {
        appoint(most_advanced(replicas_of(old)));
        for (const auto* replica : replicas_of(old)) {
            follow_primary(*replica);
        }
    }
    return *primary_;
}

Node& Replicated::switch_over(const std::string& key) {
    auto& old = *primary_;
    old.command({"CLIENT", "PAUSE", "60000", "WRITE"});
    await("a replica that has everything", [&] {
        return most_advanced(replicas_of(old)).info("slave_repl_offset") ==
               old.info("master_repl_offset");
    });
    await_successor(old, key);
    follow_primary(old);
    old.command({"CLIENT", "UNPAUSE"});
    return *primary_;
}

void Replicated::heal(Node::Data data) {
    for (auto& node : nodes()) {
        node.resume();
        node.start(data);
        if (&node != primary_) {
            follow_primary(node);
        }
    }
    Topology::heal(data);
}

void Replicated::appoint(Node& node) {
    node.command({"REPLICAOF", "NO", "ONE"});
    node.command({"CONFIG", "REWRITE"});
    primary_ = &node;
    endpoint_.point_at(node.client_port());
}

void Replicated::follow_primary(const Node& node) const {
    await("a server that has loaded its data", [&] {
        node.command({"REPLICAOF", "127.0.0.1", std::to_string(primary_->announced_port())});
        node.command({"CONFIG", "REWRITE"});
        return true;
    });
}

} // namespace latchkey::test
