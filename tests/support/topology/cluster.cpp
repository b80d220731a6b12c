#include "support/topology/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace latchkey::test {
namespace {

constexpr std::size_t shards = 3;
constexpr std::size_t slots = 16384;

std::string id_of(const Node& node) {
    return node.command({"CLUSTER", "MYID"}).text;
}

std::string cluster_info(const Node& node, std::string_view field) {
    return field_of(node.command({"CLUSTER", "INFO"}).text, field);
}

/// A range of slots as one node sees it.
struct Range {
    std::int64_t first;
    std::int64_t last;
    std::string primary_id;
    std::size_t replicas;

    bool operator==(const Range&) const = default;
};

std::vector<Range> ranges_seen_by(const Node& node) {
    std::vector<Range> ranges;
    for (const auto& range : node.command({"CLUSTER", "SLOTS"}).elements) {
        const auto& parts = range.elements;
        ranges.push_back({parts.at(0).integer, parts.at(1).integer, parts.at(2).elements.at(2).text,
                          parts.size() - 3});
    }
    return ranges;
}

} // namespace

SlotMove::SlotMove(int slot, Node& from, Node& to)
    : slot_{std::to_string(slot)}, from_{&from}, to_{&to} {
    to.command({"CLUSTER", "SETSLOT", slot_, "IMPORTING", id_of(from)});
    from.command({"CLUSTER", "SETSLOT", slot_, "MIGRATING", id_of(to)});
}

std::size_t SlotMove::move_keys(int at_most) {
    const auto keys = from_->command({"CLUSTER", "GETKEYSINSLOT", slot_, std::to_string(at_most)});
    for (const auto& key : keys.elements) {
        move_key(key.text);
    }
    return keys.elements.size();
}

void SlotMove::move_key(const std::string& key) {
    from_->command({"MIGRATE", "127.0.0.1", std::to_string(to_->client_port()), key, "0", "10000"});
}

void SlotMove::finish() {
    while (move_keys() > 0) {
    }
    for (const auto* node : {to_, from_}) {
        node->command({"CLUSTER", "SETSLOT", slot_, "NODE", id_of(*to_)});
    }
}

Cluster::Cluster(TopologyOptions options) : Topology{std::move(options)} {
    const auto size = shards * static_cast<std::size_t>(1 + this->options().replicas);
    for (std::size_t index = 0; index < size; ++index) {
        add_node();
        const auto& node = nodes().back();
        node.command({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(index + 1)});
        if (index < shards) {
            node.command({"CLUSTER", "ADDSLOTSRANGE", std::to_string(index * slots / shards),
                          std::to_string((index + 1) * slots / shards - 1)});
        }
        for (std::size_t other = 0; other < index; ++other) {
            node.command({"CLUSTER", "MEET", "127.0.0.1",
                          std::to_string(nodes()[other].announced_port()),
                          std::to_string(buses_[other].gate.port())});
        }
    }
    for (std::size_t index = shards; index < size; ++index) {
        await("a node to meet its primary", [&] {
            const auto& primary = buses_[index % shards].node_id;
            return nodes()[index].command({"CLUSTER", "REPLICATE", primary}).text == "OK";
        });
    }
    await_healthy();
}

void Cluster::add_node() {
    auto& bus = buses_.emplace_back();
    auto& node = nodes().emplace_back();
    launch_data_server(node,
                       fmt::format("cluster-enabled yes\n"
                                   "cluster-port {}\n"
                                   "cluster-announce-ip 127.0.0.1\n"
                                   "cluster-announce-bus-port {}\n"
                                   "cluster-announce-{}port {}\n"
                                   "{}"
                                   "cluster-node-timeout {}\n"
                                   "cluster-replica-validity-factor 0\n"
                                   "cluster-allow-replica-migration no\n",
                                   bus.port.number, bus.gate.port(), options().tls ? "tls-" : "",
                                   node.announced_port(), options().tls ? "tls-cluster yes\n" : "",
                                   options().failure_timeout.count()));
    bus.node_id = id_of(node);
}

std::vector<std::uint16_t> Cluster::client_ports() const {
    return announced_ports();
}

std::string Cluster::address(const std::string& scheme) const {
    return fmt::format("{}://127.0.0.1:{}", scheme, client_ports().front());
}

// CRC-16/XMODEM, worked out here so that it needs no node to be up.
int Cluster::slot_of(const std::string& key) {
    const auto open = key.find('{');
    const auto close = key.find('}', open);
    const bool tagged = close != std::string::npos && close > open + 1;
    unsigned crc = 0;
    for (const char byte : tagged ? key.substr(open + 1, close - open - 1) : key) {
        crc ^= unsigned{static_cast<unsigned char>(byte)} << 8U;
        for (int bit = 0; bit < 8; ++bit) {
            crc = (crc << 1U) ^ ((crc & 0x8000U) != 0 ? 0x1021U : 0U);
        }
    }
    return static_cast<int>(crc % slots);
}

Node& Cluster::primary(const std::string& key) {
    return owner_of(slot_of(key));
}

// The newest claim that a node makes for itself wins. Hearsay counts only if there is none.
Node& Cluster::owner_of(int slot) {
    long long newest = -1;
    Node* owner = nullptr;
    for (auto& node : nodes()) {
        for (const auto& range : node.is_up() ? ranges_seen_by(node) : std::vector<Range>{}) {
            if (slot < range.first || range.last < slot) {
                continue;
            }
            const auto bus = std::ranges::find(buses_, range.primary_id, &Bus::node_id);
            auto& named = nodes().at(static_cast<std::size_t>(bus - buses_.begin()));
            const auto epoch =
                &named == &node ? std::stoll(cluster_info(node, "cluster_my_epoch")) : 0;
            if (epoch > newest) {
                newest = epoch;
                owner = &named;
            }
        }
    }
    if (!owner) {
        throw std::runtime_error{fmt::format("no node knows who has slot {}", slot)};
    }
    return *owner;
}

SlotMove Cluster::begin_move(int slot, Node* to) {
    auto& from = owner_of(slot);
    if (!to) {
        auto others = primaries();
        std::erase(others, &from);
        to = others.at(0);
    }
    return {slot, from, *to};
}

Node& Cluster::switch_over(const std::string& key) {
    const auto& old = primary(key);
    replicas_of(old).at(0)->command({"CLUSTER", "FAILOVER"});
    return await_successor(old, key);
}

void Cluster::isolate(Node& node) {
    Topology::isolate(node);
    for (std::size_t index = 0; index < buses_.size(); ++index) {
        if (&nodes()[index] == &node) {
            for (auto& other : buses_) {
                other.gate.stall(&other == &buses_[index] ? "" : buses_[index].node_id);
            }
        }
    }
}

void Cluster::reconnect() {
    Topology::reconnect();
    for (auto& bus : buses_) {
        bus.gate.heal();
    }
}

bool Cluster::is_healthy() {
    const auto is_well = [](const Node& node) {
        return node.is_up() && cluster_info(node, "cluster_state") == "ok" &&
               !node.command({"CLUSTER", "NODES"}).text.contains("fail");
    };
    if (!std::ranges::all_of(nodes(), is_well)) {
        return false;
    }
    const auto ranges = ranges_seen_by(nodes().front());
    const auto agrees = [&](const Node& node) { return ranges_seen_by(node) == ranges; };
    const auto is_listed_whole = [&](const Range& range) {
        return std::cmp_equal(range.replicas, options().replicas);
    };
    return std::ranges::all_of(nodes(), agrees) && std::ranges::all_of(ranges, is_listed_whole) &&
           std::ranges::all_of(primaries(),
                               [&](Node* node) { return has_replicas_in_step(*node); });
}

} // namespace latchkey::test
