#include "redis/subscriber.hpp"

#include <utility>

namespace latchkey::redis {

Subscriber::Subscriber(Loop& loop, const Settings& settings, std::string channel, Events events)
    : patience_{settings.request_timeout.value()}, channel_{std::move(channel)},
      events_{std::move(events)},
      link_{loop,
            settings,
            {.on_ready = [this](const Reply&) { subscribe(); },
             .on_closed = [this](const Failure&) { link_.demand(patience_); },
             .on_push = [this](const Reply& push) { on_push(push); }}} {}

void Subscriber::start() {
    if (!std::exchange(started_, true)) {
        link_.demand(patience_);
    }
}

// Sharded, since those messages are not broadcast in a cluster, and since the count of receivers,
// by which scripts tell that a waiter is gone, then leaves out someone's PSUBSCRIBE.
void Subscriber::subscribe() {
    link_.connection()->send(encode({"SSUBSCRIBE", channel_}), [this](Reply&& reply) {
        if (reply.is_error()) {
            link_.connection()->close(interpret(reply.text));
            return;
        }
        link_.mark_healthy();
        events_.on_subscribed();
    });
}

void Subscriber::on_push(const Reply& push) {
    if (push[0].text == "smessage") {
        events_.on_message(push[2].text);
    } else {
        link_.connection()->close(passing("the server ended the subscription"));
    }
}

} // namespace latchkey::redis
