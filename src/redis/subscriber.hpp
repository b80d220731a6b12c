#pragma once

#include "redis/link.hpp"

#include <functional>
#include <string>
#include <string_view>

namespace latchkey::redis {

/// Listens to the client's own channel on a connection of its own. Messages can be missed, so
/// listeners must look at the stored state after each `on_subscribed`.
class Subscriber {
public:
    struct Events {
        std::function<void()> on_subscribed;
        std::function<void(std::string_view)> on_message;
    };

    Subscriber(Loop& loop, const Settings& settings, std::string channel, Events events);

    /// From the first call on, it stays subscribed.
    void start();

private:
    void subscribe();
    void on_push(const Reply& push);

    Span patience_;
    std::string channel_;
    Events events_;
    Link link_;
    bool started_ = false;
};

} // namespace latchkey::redis
