#pragma once

#include "redis/endpoint.hpp"

#include <latchkey/client_options.hpp>

#include <string>

namespace latchkey::redis {

/// Checked options, with what the URL states already applied.
struct Settings : ClientOptions {
    Endpoint endpoint{};
    /// For messages: it has no credentials.
    std::string address{};
};

/// Throws `std::invalid_argument`. Its message never repeats the URL, since a mistyped one can have
/// the password anywhere.
[[nodiscard]] Settings read_settings(const ClientOptions& options);

} // namespace latchkey::redis
