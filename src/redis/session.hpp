#pragma once

#include "redis/keyspace.hpp"
#include "redis/loop.hpp"
#include "redis/settings.hpp"

#include <cstdint>
#include <functional>
#include <string>

namespace latchkey::redis {

/// What all the connections of one client share.
struct Session {
    Loop& loop;
    const Settings& settings;

    /// Random, and new in a forked child.
    std::string id;
    /// The process id and the host name, with a space between; then a tab and the label, if any.
    std::string process;

    /// How often requests have been taken from a connection that may yet deliver them.
    std::int64_t epoch = 0;
    Instant last_stamp{};
    /// Of the last login.
    Span round_trip{};
    bool ever_connected = false;
    bool clustered = false;
    bool cluster_has_replicas = false;

    /// How many records the client has on servers, and how many of them are holds.
    std::int64_t records = 0;
    std::int64_t holds = 0;

    /// Set while the client waits for its last requests; called whenever that may be over.
    std::function<void()> on_draining{};
    /// Set if the client has an observer.
    std::function<void(ClientEvent)> report{};

    /// Buckets share one ledger and one channel, unless they are in different cluster slots.
    [[nodiscard]] std::uint16_t group_of(std::uint16_t bucket) const {
        return clustered ? bucket : 0;
    }
    [[nodiscard]] std::string ledger(std::uint16_t group) const {
        return clustered ? ledger_key(settings.prefix, group) : ledger_key(settings.prefix);
    }
    [[nodiscard]] std::string channel(std::uint16_t group) const {
        return ledger(group) + ':' + id;
    }
};

} // namespace latchkey::redis
