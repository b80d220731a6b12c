#include "support/topology/sentinel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

namespace latchkey::test {
namespace {

std::string value_of(const Reply& pairs, std::string_view name) {
    for (std::size_t index = 0; index + 1 < pairs.elements.size(); index += 2) {
        if (pairs.elements[index].text == name) {
            return pairs.elements[index + 1].text;
        }
    }
    return {};
}

Reply ask(const Node& sentinel, const char* question) {
    return sentinel.command({"SENTINEL", question, Sentinels::service});
}

/// By default a Sentinel looks around every few seconds, and sulks for 30 after being held up.
void hurry(const Node& sentinel) {
    sentinel.command({"SENTINEL", "DEBUG", "info-period", "500", "publish-period", "250",
                      "ask-period", "200", "tilt-period", "1000"});
}

bool is_well(const Reply& server) {
    const auto flags = value_of(server, "flags");
    return flags == "master" || flags == "sentinel" ||
           flags == "sentinel,master_down" || // Valkey keeps another's last word for good

           (flags == "slave" && value_of(server, "master-link-status") == "ok");
}

} // namespace

Sentinels::Sentinels(TopologyOptions options) : Topology{std::move(options)} {
    launch_primary_and_replicas();
    for (auto& sentinel : sentinels_) {
        launch(sentinel, configuration_of(sentinel), {"--sentinel"});
        hurry(sentinel);
    }
    await_healthy();
}

// Each is told of the others, which it would take seconds to find.
std::string Sentinels::configuration_of(const Node& sentinel) {
    const auto timeout = options().failure_timeout.count();
    auto text = fmt::format("sentinel myid {1:040}\n"
                            "sentinel announce-port {1}\n"
                            "sentinel monitor {0} 127.0.0.1 {2} 2\n"
                            "sentinel down-after-milliseconds {0} {3}\n"
                            "sentinel failover-timeout {0} {4}\n",
                            service, sentinel.announced_port(), nodes().front().announced_port(),
                            timeout, 2 * timeout);
    for (const auto& other : sentinels_) {
        if (&other != &sentinel) {
            text += fmt::format("sentinel known-sentinel {0} 127.0.0.1 {1} {1:040}\n", service,
                                other.announced_port());
        }
    }
    return text;
}

std::vector<std::uint16_t> Sentinels::client_ports() const {
    auto ports = announced_ports();
    for (const auto& sentinel : sentinels_) {
        ports.push_back(sentinel.client_port());
    }
    return ports;
}

std::string Sentinels::address(const std::string& scheme) const {
    std::vector<std::string> hosts;
    hosts.reserve(sentinels_.size());
    for (const auto& sentinel : sentinels_) {
        hosts.push_back(fmt::format("127.0.0.1:{}", sentinel.client_port()));
    }
    return fmt::format("{}+sentinel://{}/{}", scheme, fmt::join(hosts, ","), service);
}

Node& Sentinels::primary(const std::string& /*key*/) {
    long long newest = -1;
    std::string port = "none, as no Sentinel is up";
    for (const auto& sentinel : sentinels_) {
        if (!sentinel.is_up()) {
            continue;
        }
        const auto epoch = std::stoll(value_of(ask(sentinel, "MASTER"), "config-epoch"));
        if (epoch > newest) {
            newest = epoch;
            port = ask(sentinel, "GET-MASTER-ADDR-BY-NAME").elements.at(1).text;
        }
    }
    return node_announced_at(port);
}

Node& Sentinels::switch_over(const std::string& key) {
    const auto& old = primary();
    await("a Sentinel that agrees to fail over", [&] {
        const auto sentinel = std::ranges::find_if(sentinels_, &Node::is_up);
        return sentinel != sentinels_.end() && ask(*sentinel, "FAILOVER").text == "OK";
    });
    return await_successor(old, key);
}

void Sentinels::heal(Node::Data data) {
    for (auto& sentinel : sentinels_) {
        sentinel.resume();
        sentinel.start();
        hurry(sentinel);
    }
    // One that has not heard of a failover would take the old primary back, with no data.
    await("Sentinels that agree", [this] {
        return std::ranges::all_of(
            sentinels_, [port = std::to_string(primary().announced_port())](const Node& each) {
                return value_of(ask(each, "MASTER"), "port") == port;
            });
    });
    Topology::heal(data);
}

bool Sentinels::is_healthy() {
    const auto& current = primary();
    const auto agrees = [&](const Node& sentinel) {
        if (!sentinel.is_up()) {
            return false;
        }
        const auto view = ask(sentinel, "MASTER");
        const auto replicas = ask(sentinel, "REPLICAS").elements;
        return is_well(view) &&
               value_of(view, "port") == std::to_string(current.announced_port()) &&
               std::ssize(replicas) == options().replicas &&
               std::ranges::all_of(replicas, is_well) &&
               std::ranges::all_of(ask(sentinel, "SENTINELS").elements, is_well);
    };
    return has_replicas_in_step(current) && std::ranges::all_of(sentinels_, agrees);
}

} // namespace latchkey::test
