#pragma once

#include "redis/link.hpp"

#include <bitset>
#include <functional>
#include <string_view>

namespace latchkey::redis {

using Groups = std::bitset<bucket_count>;

/// Listens to the client's channels on one server, over a connection of its own. Messages can be
/// missed, so listeners must look at the stored state after each `on_subscribed`.
class Subscriber {
public:
    struct Events {
        std::function<void(const Groups&)> on_subscribed;
        std::function<void(std::string_view)> on_message;
        /// A subscription or the connection has ended. It waits for `connect` or `add`.
        std::function<void()> on_deaf;
    };

    Subscriber(Session& session, Events events);

    void add(std::uint16_t group);
    void remove(std::uint16_t group);
    [[nodiscard]] const Groups& groups() const { return groups_; }

    void connect(const Endpoint& endpoint);
    void disconnect();
    [[nodiscard]] bool active() const { return link_.active(); }

private:
    void schedule_update();
    void update();
    void on_push(const Reply& push);

    Session& session_;
    Events events_;
    Endpoint endpoint_;
    Link link_;
    Groups groups_;
    /// What this connection has asked for.
    Groups requested_;
    bool ready_ = false;
    bool update_scheduled_ = false;
};

} // namespace latchkey::redis
