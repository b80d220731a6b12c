#pragma once

#include "redis/connection.hpp"
#include "redis/request.hpp"

#include <functional>

namespace latchkey::redis {

/// Prepares a new connection for requests: checks the server's version, selects the database and
/// checks the user's rights. Calls `on_fit` if all is well, and closes the connection if not.
void check_server(Connection& connection, const Reply& hello, const Settings& settings,
                  const Identity& identity, std::function<void()> on_fit);

} // namespace latchkey::redis
