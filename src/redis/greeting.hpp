#pragma once

#include "redis/connection.hpp"

namespace latchkey::redis {

/// Checks a new connection's server from its `hello`, and adds the commands that select the
/// database and check the user's rights. Whatever is amiss closes the connection; false if that is
/// at once.
[[nodiscard]] bool check_server(Connection& connection, const Reply& hello, const Session& session);

} // namespace latchkey::redis
