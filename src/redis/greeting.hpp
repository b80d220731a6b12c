#pragma once

#include "redis/connection.hpp"

#include <optional>
#include <string>

namespace latchkey::redis {

/// Why a server that says this to `HELLO` cannot be used, if so.
[[nodiscard]] std::optional<Failure> find_misfit(const Reply& hello, const Settings& settings);

/// Asks what the user lacks of the rights that the scripts need, and reads the reply.
[[nodiscard]] std::string rights_command(const Session& session);
[[nodiscard]] std::optional<Failure> find_missing_rights(const Reply& reply,
                                                         const Settings& settings);

/// Checks a new connection's server from its `hello`, and adds the commands that select the
/// database and check the user's rights. Whatever is amiss closes the connection; false if that is
/// at once.
[[nodiscard]] bool check_server(Connection& connection, const Reply& hello, const Session& session);

} // namespace latchkey::redis
