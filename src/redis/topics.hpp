#pragma once

#include "redis/keyspace.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::redis {

class Listener {
public:
    virtual ~Listener() = default;

    /// A message has come, or one may have been missed. It must not add or remove listeners.
    virtual void on_news() = 0;
};

/// Who listens to which topic: a channel that belongs to one foreign key, and shares its bucket.
/// What a message says is not passed on, since the stored state decides. It does no I/O.
class Topics {
public:
    void add(const Key& topic, Listener& listener);
    void remove(const Key& topic, Listener& listener);
    void announce(std::string_view name) const;

    /// Marks a topic as one to be subscribed to, until its last listener has gone.
    void want(const Key& topic);
    [[nodiscard]] bool is_wanted(std::string_view name) const;
    [[nodiscard]] std::vector<Key> wanted() const;

private:
    struct Audience {
        std::set<Listener*> listeners;
        std::uint16_t bucket = 0;
        bool wanted = false;
    };

    std::map<std::string, Audience, std::less<>> audiences_;
};

} // namespace latchkey::redis
