#pragma once

#include <latchkey/duration.hpp>

#include <chrono>
#include <string>

namespace latchkey {

/// What the URL states wins over these. Its query takes each of them by name, and `db`:
/// `redis://host/?request_timeout=2s&prefix=billing`.
struct ClientOptions {
    /// `redis://[[user:]password@]host[:port][/db]`, `valkey://...` or `unix:///path`. There is no
    /// default, because hosts that each fell back to their own server would each get the lock.
    std::string url{};

    std::string user{};
    std::string password{};
    int database = 0;

    /// Starts every key and channel. Clients with different prefixes share nothing.
    std::string prefix = "latchkey";

    /// How long the first connection may take. Later ones are tried for as long as anyone waits.
    Duration connect_timeout = std::chrono::seconds{4};

    /// Calls that are not waits throw `Unavailable` after this long.
    Duration request_timeout = std::chrono::seconds{5};

    /// A connection that has been silent for this long is checked, and replaced if it is dead.
    Duration health_check_interval = std::chrono::seconds{10};
};

} // namespace latchkey
