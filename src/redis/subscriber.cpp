#include "redis/subscriber.hpp"

#include <algorithm>
#include <ranges>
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
                     changed_topics_ = {std::from_range, std::views::keys(topics_)};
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

void Subscriber::add(const Key& topic) {
    if (topics_.try_emplace(topic.text, topic.bucket).second) {
        changed_topics_.insert(topic.text);
        schedule_update();
    }
}

void Subscriber::remove_topics(const std::function<bool(const Key&)>& leaves) {
    std::erase_if(topics_, [&](const auto& topic) {
        if (!leaves({.text = topic.first, .bucket = topic.second})) {
            return false;
        }
        if (ready_) {
            changed_topics_.insert(topic.first);
            schedule_update();
        } else {
            changed_topics_.erase(topic.first);
        }
        return true;
    });
}

void Subscriber::announce_topics() const {
    std::ranges::for_each(std::views::keys(topics_), events_.on_topic);
}

void Subscriber::connect(const Endpoint& endpoint) {
    endpoint_ = endpoint;
    if (has_channels()) {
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

void Subscriber::update() {
    if (!ready_ || (groups_ == requested_ && changed_topics_.empty())) {
        return;
    }
    Connection& connection = *link_.connection();
    // Their confirmations come as pushes, so the next reply is an error of theirs or the PONG.
    auto on_reply = [this, groups = request_groups(connection.output()),
                     topics = request_topics(connection.output())](Reply&& reply) {
        if (reply.is_error()) {
            link_.connection()->close(interpret(reply.text));
            return;
        }
        link_.mark_healthy();
        if (groups.any()) {
            events_.on_subscribed(groups);
        }
        std::ranges::for_each(topics, events_.on_topic);
    };
    connection.add(encode({"PING"}), std::move(on_reply));
    connection.flush();
}

// Sharded, since those messages are not broadcast in a cluster, and since the count of receivers,
// by which scripts tell that a waiter is gone, then leaves out someone's PSUBSCRIBE.
Groups Subscriber::request_groups(std::string& out) {
    const Groups changed = groups_ ^ std::exchange(requested_, groups_);
    for (std::uint16_t group = 0; group < bucket_count; ++group) {
        if (changed[group]) {
            out +=
                encode({groups_[group] ? "SSUBSCRIBE" : "SUNSUBSCRIBE", session_.channel(group)});
        }
    }
    return changed & groups_;
}

// Sharded only in a cluster, which is how others publish them.
std::vector<std::string> Subscriber::request_topics(std::string& out) {
    const std::string kind = session_.clustered ? "S" : "";
    std::vector<std::string> added;
    for (const std::string& name : std::exchange(changed_topics_, {})) {
        const bool wanted = topics_.contains(name);
        out += encode({kind + (wanted ? "SUBSCRIBE" : "UNSUBSCRIBE"), name});
        if (wanted) {
            added.push_back(name);
        }
    }
    return added;
}

void Subscriber::on_push(const Reply& push) {
    const std::string& channel = push[1].text;
    if (push[0].text == "sunsubscribe") {
        on_unsubscribed(channel);
    } else if (push[0].text.ends_with("message")) {
        topics_.contains(channel) ? events_.on_topic(channel) : events_.on_message(push[2].text);
    }
}

// Unasked, it means that the slot has moved.
void Subscriber::on_unsubscribed(const std::string& channel) {
    const auto group = session_.clustered ? bucket_in(channel) : std::nullopt;
    if (group && requested_[*group] && channel == session_.channel(*group)) {
        requested_.reset(*group);
        groups_.reset(*group);
        events_.on_deaf();
    } else if (!changed_topics_.contains(channel) && topics_.erase(channel) > 0) {
        events_.on_deaf();
    }
}

} // namespace latchkey::redis
