#include "support/deployment.hpp"

namespace latchkey::test {

// Compression would hide a new waiter from `stored_bytes`.
Deployment::Deployment() : server_{{.arguments = {"--rdbcompression", "no"}}} {}

std::string Deployment::url() const {
    return server_.url();
}

Client Deployment::client(const ClientOptions& options) const {
    return Client{url(), options};
}

Proxy& Deployment::add_proxy() {
    return proxies_.emplace_back(server_.port());
}

std::string Deployment::url(const Proxy& proxy) const {
    auto address = url();
    const auto port = ":" + std::to_string(server_.port());
    return address.replace(address.find(port), port.size(), ":" + std::to_string(proxy.port()));
}

Client Deployment::client(const Proxy& proxy, const ClientOptions& options) const {
    return Client{url(proxy), options};
}

void Deployment::command(const std::vector<std::string>& words) const {
    redis_command(server_.port(), words);
}

void Deployment::delete_objects() const {
    for (const auto& key : object_keys()) {
        command({"DEL", key});
    }
}

std::size_t Deployment::subscribed_channels() const {
    return channels().size();
}

void Deployment::send_stray_messages() const {
    if (!eventually([&] { return subscribed_channels() > 0; })) {
        throw std::runtime_error{"no client listens for wake-ups"};
    }
    for (const auto& channel : channels()) {
        for (const char* message : {"", "0", "1", "granted", "passed 0 0", "1 1 1 1 1", "\xff\n"}) {
            command({"SPUBLISH", channel.text, message});
        }
    }
}

std::vector<std::string> Deployment::object_keys() const {
    std::vector<std::string> keys;
    for (const auto& key : redis_command(server_.port(), {"KEYS", "*"}).elements) {
        if (key.text != "latchkey:ledger") {
            keys.push_back(key.text);
        }
    }
    return keys;
}

std::vector<Reply> Deployment::channels() const {
    return redis_command(server_.port(), {"PUBSUB", "SHARDCHANNELS"}).elements;
}

std::size_t Deployment::stored_bytes() const {
    std::size_t total = 0;
    for (const auto& key : object_keys()) {
        total += redis_command(server_.port(), {"DUMP", key}).text.size();
    }
    return total;
}

} // namespace latchkey::test
