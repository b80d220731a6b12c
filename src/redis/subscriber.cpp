#include "redis/subscriber.hpp"

#include <utility>

namespace latchkey::redis {

Subscriber::Subscriber(Session& session, Events events)
    : session_{session}, events_{std::move(events)},
      link_{session,
            {.locate =
                 [this](Span, const std::function<void(Locator::Found)>& done) {
                     done(endpoint_);
                     return std::unique_ptr<Poll>{};
                 }},
            {.on_ready =
                 [this](const Reply&) {
                     ready_ = true;
                     requested_.reset();
                     update();
                 },
             .on_closed =
                 [this](const Failure&) {
                     ready_ = false;
                     events_.on_deaf();
                 },
             .on_push = [this](const Reply& push) { on_push(push); }}} {}

void Subscriber::add(std::uint16_t group) {
    if (!groups_[group] || (ready_ && !requested_[group])) {
        groups_.set(group);
        schedule_update();
    }
}

void Subscriber::remove(std::uint16_t group) {
    groups_.reset(group);
    schedule_update();
}

void Subscriber::connect(const Endpoint& endpoint) {
    endpoint_ = endpoint;
    if (groups_.any()) {
        link_.demand(session_.settings.request_timeout.value());
    }
}

void Subscriber::disconnect() {
    ready_ = false;
    link_.rest();
}

void Subscriber::schedule_update() {
    if (!std::exchange(update_scheduled_, true)) {
        session_.loop.defer([this] {
            update_scheduled_ = false;
            update();
        });
    }
}

// Sharded, since those messages are not broadcast in a cluster, and since the count of receivers,
// by which scripts tell that a waiter is gone, then leaves out someone's PSUBSCRIBE.
void Subscriber::update() {
    if (!ready_ || groups_ == requested_) {
        return;
    }
    Connection& connection = *link_.connection();
    const Groups changed = groups_ ^ std::exchange(requested_, groups_);
    for (std::uint16_t group = 0; group < bucket_count; ++group) {
        if (changed[group]) {
            connection.output() +=
                encode({groups_[group] ? "SSUBSCRIBE" : "SUNSUBSCRIBE", session_.channel(group)});
        }
    }
    // Their confirmations come as pushes, so the next reply is an error of theirs or the PONG.
    connection.add(encode({"PING"}), [this, added = changed & groups_](Reply&& reply) {
        if (reply.is_error()) {
            link_.connection()->close(interpret(reply.text));
            return;
        }
        link_.mark_healthy();
        if (added.any()) {
            events_.on_subscribed(added);
        }
    });
    connection.flush();
}

void Subscriber::on_push(const Reply& push) {
    if (push[0].text == "smessage") {
        events_.on_message(push[2].text);
    } else if (push[0].text == "sunsubscribe") {
        // Unasked, it means that the slot has moved.
        const auto group = session_.clustered ? bucket_in(push[1].text) : std::nullopt;
        if (group && requested_[*group]) {
            requested_.reset(*group);
            groups_.reset(*group);
            events_.on_deaf();
        }
    }
}

} // namespace latchkey::redis
