#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace latchkey {

/// From best to worst.
enum class Health : std::uint8_t {
    ok,
    /// The client works, with a risk that the finding states.
    warning,
    /// The client refuses the server, or can do no work on it.
    problem,
    unreachable,
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Health health);

/// One result of `Client::diagnose`. Its texts are printable, and have no password.
struct Finding {
    /// A primary's `host:port`, or `Client::address()` for the deployment as a whole.
    std::string server{};
    /// `connection`, `version`, `round_trip`, `permissions`, `eviction`, `persistence`, `restarts`,
    /// `replicas`, `slots` or `client`.
    std::string topic{};
    Health health = Health::ok;

    std::string fact{};
    /// What follows from it for safety.
    std::string meaning{};
    /// Empty if there is nothing to improve.
    std::string fix{};
};

} // namespace latchkey
