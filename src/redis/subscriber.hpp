#pragma once

#include "redis/link.hpp"

#include <bitset>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::redis {

using Groups = std::bitset<bucket_count>;

/// Listens to the client's channels and to topics on one server, over a connection of its own.
/// Messages can be missed, so listeners must look at the stored state after each `on_subscribed`.
class Subscriber {
public:
    struct Events {
        std::function<void(const Groups&)> on_subscribed;
        std::function<void(std::string_view)> on_message;
        /// A topic has had a message, or has been subscribed to.
        std::function<void(std::string_view name)> on_topic;
        /// A subscription or the connection has ended. It waits for `connect` or `add`.
        std::function<void()> on_deaf;
    };

    Subscriber(Session& session, Events events);

    void add(std::uint16_t group);
    void remove(std::uint16_t group);
    [[nodiscard]] const Groups& groups() const { return groups_; }

    void add(const Key& topic);
    void remove_topics(const std::function<bool(const Key&)>& leaves);
    void announce_topics() const;

    [[nodiscard]] bool has_channels() const { return groups_.any() || !topics_.empty(); }

    void connect(const Endpoint& endpoint);
    void disconnect();
    [[nodiscard]] bool active() const { return link_.active(); }

private:
    void schedule_update();
    void update();
    [[nodiscard]] Groups request_groups(std::string& out);
    [[nodiscard]] std::vector<std::string> request_topics(std::string& out);
    void on_unsubscribed(const std::string& channel);
    void on_push(const Reply& push);

    Session& session_;
    Events events_;
    Endpoint endpoint_;
    Link link_;
    Groups groups_;
    /// What this connection has asked for.
    Groups requested_;
    /// With their buckets.
    std::map<std::string, std::uint16_t> topics_;
    /// Those that were added or removed since this connection last asked.
    std::set<std::string> changed_topics_;
    bool ready_ = false;
    bool update_scheduled_ = false;
};

} // namespace latchkey::redis
