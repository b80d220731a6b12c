#include "support/deployment.hpp"

#include "support/topology/cluster.hpp"
#include "support/topology/front.hpp"
#include "support/topology/replicated.hpp"
#include "support/topology/sentinel.hpp"

#include <cstdlib>
#include <list>
#include <map>
#include <set>

namespace latchkey::test {
namespace {

std::string chosen_topology() {
    const char* name = std::getenv("LATCHKEY_TEST_TOPOLOGY"); // NOLINT(concurrency-mt-unsafe)
    return name ? name : "single";
}

std::unique_ptr<Topology> start_topology(const std::string& name) {
    // Nothing here is to fail over.
    TopologyOptions options{.tls = name == "tls", .failure_timeout = std::chrono::minutes{2}};
    if (name == "cluster") {
        return std::make_unique<Cluster>(options);
    }
    if (name == "sentinel") {
        options.replicas = 1;
        return std::make_unique<Sentinels>(options);
    }
    if (name == "replicated") {
        options.replicas = 2;
    } else if (name != "single" && name != "tls") {
        throw std::invalid_argument{"LATCHKEY_TEST_TOPOLOGY names no topology: " + name};
    }
    return std::make_unique<Replicated>(options);
}

Topology& wiped_shared_topology() {
    // Never destroyed, as a forked child exits through the static destructors.
    static Topology* const shared = start_topology(chosen_topology()).release();
    shared->heal();
    for (const auto* primary : shared->primaries()) {
        primary->command({"CONFIG", "SET", "maxmemory", "0"});
        primary->command({"FLUSHALL"});
        primary->command({"SCRIPT", "FLUSH"});
    }
    return *shared;
}

/// A key or a channel, and where it is.
struct Name {
    const Node* node;
    std::string text;
};

} // namespace

struct Deployment::State {
    std::unique_ptr<Topology> own =
        chosen_topology() == "single" ? start_topology("single") : nullptr;
    Topology& topology = own ? *own : wiped_shared_topology();
    std::vector<Node*> primaries = topology.primaries();

    std::list<Front> fronts;
    std::list<Proxy> plain_proxies;
    std::list<Relay> tls_ends;
    std::map<const Proxy*, std::string> urls;

    [[nodiscard]] std::vector<Name> list(const std::vector<std::string>& question) const {
        std::vector<Name> names;
        for (const auto* node : primaries) {
            for (const auto& name : node->command(question).elements) {
                names.push_back({node, name.text});
            }
        }
        return names;
    }

    [[nodiscard]] std::vector<Name> objects() const {
        auto keys = list({"KEYS", "*"});
        std::erase_if(keys,
                      [](const Name& key) { return key.text.starts_with("latchkey:ledger"); });
        return keys;
    }

    [[nodiscard]] std::vector<Name> channels() const { return list({"PUBSUB", "SHARDCHANNELS"}); }
};

Deployment::Deployment() : state_{std::make_unique<State>()} {}

Deployment::~Deployment() = default;

std::string Deployment::url() const {
    return state_->topology.url();
}

Client Deployment::client(const ClientOptions& options) const {
    return Client{url(), options};
}

Proxy& Deployment::add_proxy() {
    auto& topology = state_->topology;
    if (chosen_topology() != "tls") {
        auto& front = state_->fronts.emplace_back(topology, Front::Proxies::one_for_all);
        state_->urls[&front.proxies().front()] = front.url();
        return front.proxies().front();
    }
    // The proxy tells connections apart by reading them, so TLS has to end before it.
    const auto& server = topology.primary();
    auto& proxy = state_->plain_proxies.emplace_back(server.port());
    const auto& end = state_->tls_ends.emplace_back(proxy.port(), &topology.certificates());
    state_->urls[&proxy] = replaced(
        url(), {{":" + std::to_string(server.client_port()), ":" + std::to_string(end.port())}});
    return proxy;
}

std::string Deployment::url(const Proxy& proxy) const {
    return state_->urls.at(&proxy);
}

Client Deployment::client(const Proxy& proxy, const ClientOptions& options) const {
    return Client{url(proxy), options};
}

std::size_t Deployment::primaries() const {
    return state_->primaries.size();
}

void Deployment::command(const std::vector<std::string>& words) const {
    for (const auto* primary : state_->primaries) {
        primary->command(words);
    }
}

std::size_t Deployment::stored_objects() const {
    return state_->objects().size();
}

void Deployment::delete_objects() const {
    for (const auto& [node, key] : state_->objects()) {
        node->command({"DEL", key});
    }
}

std::size_t Deployment::listening_clients() const {
    std::set<std::string> clients;
    for (const auto& [node, channel] : state_->channels()) {
        clients.insert(channel.substr(channel.rfind(':')));
    }
    return clients.size();
}

std::size_t Deployment::subscribed_channels() const {
    return state_->channels().size();
}

void Deployment::send_stray_messages() const {
    if (!eventually([&] { return listening_clients() > 0; })) {
        throw std::runtime_error{"no client listens for wake-ups"};
    }
    for (const auto& [node, channel] : state_->channels()) {
        for (const char* message : {"", "0", "1", "granted", "passed 0 0", "1 1 1 1 1", "\xff\n"}) {
            node->command({"SPUBLISH", channel, message});
        }
    }
}

void Deployment::stop() {
    for (auto& node : state_->topology.nodes()) {
        node.kill();
    }
}

void Deployment::start() {
    state_->topology.heal();
}

testing::Server& Deployment::single_server() {
    if (!state_->own) {
        throw std::logic_error{"this test is for a single server only"};
    }
    return state_->own->primary().server();
}

std::size_t Deployment::stored_bytes() const {
    std::size_t total = 0;
    for (const auto& [node, key] : state_->objects()) {
        total += node->command({"DUMP", key}).text.size();
    }
    return total;
}

} // namespace latchkey::test
