#include "support/topology/topology.hpp"

#include "support/eventually.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace latchkey::test {

Topology::Topology(TopologyOptions options) : options_{std::move(options)} {
    if (options_.tls) {
        certificates_.emplace();
    }
}

std::string Topology::url(std::string query) const {
    if (certificates_) {
        query += fmt::format("{}tls_ca={}", query.empty() ? "" : "&", certificates_->ca());
    }
    return address(certificates_ ? "rediss" : "redis") + (query.empty() ? "" : "?" + query);
}

std::vector<Node*> Topology::primaries() {
    std::vector<Node*> found;
    for (auto& node : nodes_) {
        if (node.is_primary()) {
            found.push_back(&node);
        }
    }
    return found;
}

std::vector<Node*> Topology::replicas_of(const Node& primary) {
    std::vector<Node*> found;
    for (auto& node : nodes_) {
        if (node.is_up() && node.info("master_port") == std::to_string(primary.announced_port())) {
            found.push_back(&node);
        }
    }
    return found;
}

Node& Topology::fail_over(const std::string& key) {
    auto& old = primary(key);
    old.kill();
    return await_successor(old, key);
}

Node& Topology::await_successor(const Node& old, const std::string& key) {
    Node* successor = nullptr;
    await("a new primary", [&] {
        successor = &primary(key);
        return successor != &old && successor->is_primary();
    });
    return *successor;
}

void Topology::isolate(Node& node) {
    stall_replication(node);
    node.gate().stall("sentinel-"); // the name that Sentinels give their connections
    for (auto& other : nodes_) {
        stall_replica(other, node);
    }
}

void Topology::stall_replica(Node& primary, const Node& replica) {
    primary.gate().stall(fmt::format("listening-port\r\n$5\r\n{}", replica.announced_port()));
}

void Topology::stall_replication(Node& primary) {
    primary.gate().stall("REPLCONF");
}

void Topology::reconnect() {
    for (auto& node : nodes_) {
        node.gate().heal();
    }
}

void Topology::heal(Node::Data data) {
    reconnect();
    for (auto& node : nodes_) {
        node.resume();
        node.start(data);
    }
    await_healthy();
}

void Topology::await_healthy() {
    await("a healthy deployment", [this] { return is_healthy(); });
}

void Topology::await_acknowledgements(const Node& primary) {
    await("replicas that acknowledge",
          [&] { return !primary.command({"INFO", "replication"}).text.contains("offset=0,"); });
}

std::vector<std::uint16_t> Topology::announced_ports() const {
    std::vector<std::uint16_t> ports;
    ports.reserve(nodes_.size());
    for (const auto& node : nodes_) {
        ports.push_back(node.announced_port());
    }
    return ports;
}

Node& Topology::node_announced_at(const std::string& port) {
    for (auto& node : nodes_) {
        if (std::to_string(node.announced_port()) == port) {
            return node;
        }
    }
    throw std::runtime_error{"no node is at port " + port};
}

bool Topology::has_replicas_in_step(const Node& primary) {
    if (!primary.is_primary()) {
        return false;
    }
    const auto replicas = replicas_of(primary);
    const auto info = primary.command({"INFO", "replication"}).text;
    for (std::size_t index = 0; index < replicas.size(); ++index) {
        if (replicas[index]->info("master_link_status") != "up" ||
            !field_of(info, fmt::format("slave{}", index)).contains("online")) {
            return false;
        }
    }
    return std::ssize(replicas) == options_.replicas;
}

void Topology::launch(Node& node, const std::string& configuration,
                      std::vector<std::string> arguments) const {
    node.launch(directory_.path(),
                (certificates_ ? "tls-auth-clients optional\n" : "") + configuration,
                certificates_ ? &*certificates_ : nullptr, std::move(arguments));
}

void Topology::launch_data_server(Node& node, const std::string& configuration) const {
    // A replica that is sent a file, not a stream, gets writes without first waiting a second.
    // Compression would hide a new waiter from tests that watch an object's size.
    launch(node, fmt::format("repl-diskless-sync no\n"
                             "rdbcompression no\n"
                             "repl-ping-replica-period 1\n"
                             "replica-announce-port {}\n"
                             "appendonly {}\n"
                             "appendfsync no\n"
                             "{}\n{}\n",
                             node.announced_port(), options_.persistent ? "yes" : "no",
                             configuration, options_.configuration));
}

void Topology::launch_primary_and_replicas() {
    auto& first = nodes_.emplace_back();
    launch_data_server(first, "");
    for (int count = 0; count < options_.replicas; ++count) {
        launch_data_server(nodes_.emplace_back(),
                           fmt::format("replicaof 127.0.0.1 {}", first.announced_port()));
    }
    await("replicas in step", [&] { return has_replicas_in_step(first); });
}

void Topology::await(const std::string& what, const std::function<bool()>& condition) {
    std::string last_error;
    const auto holds = [&] {
        try {
            return condition();
        } catch (const std::runtime_error& error) {
            last_error = fmt::format(" (last error: {})", error.what());
            return false;
        }
    };
    if (!eventually(holds, std::chrono::minutes{1})) {
        throw std::runtime_error{"gave up waiting for " + what + last_error};
    }
}

} // namespace latchkey::test
