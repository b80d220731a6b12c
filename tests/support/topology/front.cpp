#include "support/topology/front.hpp"

#include <algorithm>

namespace latchkey::test {

Front::Front(const Topology& topology, Proxies proxies) : topology_{&topology} {
    const auto ports = topology.client_ports();
    auto targets = ports;
    if (ports.size() > 1) {
        for (auto& target : targets) {
            target = translators_.emplace_back(target).port();
        }
    }
    if (proxies == Proxies::one_for_all) {
        proxies_.emplace_back(targets);
    }
    for (std::size_t index = 0; index < ports.size(); ++index) {
        const auto proxied = proxies == Proxies::one_for_all
                                 ? proxies_.front().port(index)
                                 : proxies_.emplace_back(targets[index]).port();
        // As in a URL or MOVED, CLUSTER SLOTS, and a Sentinel's two answers. The kernel's free
        // ports all have five digits, so no length changes.
        for (const char* lead :
             {"127.0.0.1:", "127.0.0.1\r\n:", "127.0.0.1\r\n$5\r\n", "\nport\r\n$5\r\n"}) {
            addresses_.emplace_back(lead + std::to_string(ports[index]),
                                    lead + std::to_string(proxied));
        }
    }
    for (auto& translator : translators_) {
        translator.rewrite(addresses_);
    }
}

std::string Front::url(std::string query) const {
    return replaced(topology_->url(std::move(query)), addresses_);
}

Proxy& Front::before(const Node& node) {
    const auto ports = topology_->client_ports();
    const auto found = std::ranges::find(ports, node.announced_port());
    return proxies_.at(static_cast<std::size_t>(found - ports.begin()));
}

} // namespace latchkey::test
