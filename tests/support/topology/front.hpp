#pragma once

#include "support/proxy.hpp"
#include "support/topology/topology.hpp"

#include <deque>

namespace latchkey::test {

/// A fault proxy before every server of a topology. Addresses in replies are translated, so a
/// client that starts from `url()` meets the proxies wherever it is sent. Not through TLS, which
/// hides the replies: there only the first address is covered.
class Front {
public:
    enum class Proxies : std::uint8_t { one_each, one_for_all };

    explicit Front(const Topology& topology, Proxies proxies = Proxies::one_each);

    [[nodiscard]] std::string url(std::string query = "min_uptime=0") const;

    /// To strike every connection of the clients behind this front, strike each of these.
    [[nodiscard]] std::deque<Proxy>& proxies() { return proxies_; }

    /// With `one_each`, the one before a data server of Sentinels or a cluster.
    [[nodiscard]] Proxy& before(const Node& node);

private:
    const Topology* topology_;
    Relay::Replacements addresses_;
    std::deque<Relay> translators_;
    std::deque<Proxy> proxies_;
};

} // namespace latchkey::test
