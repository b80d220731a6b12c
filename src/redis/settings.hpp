#pragma once

#include "redis/endpoint.hpp"
#include "redis/tls.hpp"

#include <latchkey/client_options.hpp>

#include <optional>
#include <string>
#include <vector>

namespace latchkey::redis {

struct Login {
    std::string user;
    std::string password;
};

/// Checked options, with what the URL states already applied.
struct Settings : ClientOptions {
    /// The server, or the Sentinels if there is a `service`.
    std::vector<Endpoint> endpoints{};
    std::string service{};
    std::optional<Tls> encryption{};
    /// For messages: it has no credentials.
    std::string address{};

    [[nodiscard]] Login login() const { return {.user = user, .password = password}; }
};

/// Throws `std::invalid_argument`. Its message never repeats the URL, since a mistyped one can have
/// the password anywhere.
[[nodiscard]] Settings read_settings(const ClientOptions& options);

} // namespace latchkey::redis
