#include "redis/topics.hpp"

namespace latchkey::redis {

void Topics::add(const Key& topic, Listener& listener) {
    Audience& audience = audiences_[topic.text];
    audience.bucket = topic.bucket;
    audience.listeners.insert(&listener);
}

void Topics::remove(const Key& topic, Listener& listener) {
    if (const auto found = audiences_.find(topic.text); found != audiences_.end()) {
        found->second.listeners.erase(&listener);
        if (found->second.listeners.empty()) {
            audiences_.erase(found);
        }
    }
}

void Topics::announce(std::string_view name) const {
    if (const auto found = audiences_.find(name); found != audiences_.end()) {
        for (Listener* const listener : found->second.listeners) {
            listener->on_news();
        }
    }
}

void Topics::want(const Key& topic) {
    audiences_.at(topic.text).wanted = true;
}

bool Topics::is_wanted(std::string_view name) const {
    const auto found = audiences_.find(name);
    return found != audiences_.end() && found->second.wanted;
}

std::vector<Key> Topics::wanted() const {
    std::vector<Key> topics;
    for (const auto& [name, audience] : audiences_) {
        if (audience.wanted) {
            topics.push_back({.text = name, .bucket = audience.bucket});
        }
    }
    return topics;
}

} // namespace latchkey::redis
