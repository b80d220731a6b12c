#pragma once

#include "redis/settings.hpp"

#include <string>
#include <string_view>

namespace latchkey::redis {

/// Applies what the URL states, and returns whether it asks for TLS. Throws as `read_settings`.
[[nodiscard]] bool read_url(std::string_view url, Settings& settings);

/// The server, database and prefix, with no credentials.
[[nodiscard]] std::string write_url(const Settings& settings);

} // namespace latchkey::redis
