#include "redis/failure.hpp"

#include <latchkey/text.hpp>

#include <algorithm>
#include <array>

namespace latchkey::redis {

Failure interpret(std::string_view error) {
    // With each of these the server ran no part of the command.
    constexpr auto passing_errors = std::to_array<std::string_view>(
        {"NOSCRIPT", "LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF",
         "TRYAGAIN", "CLUSTERDOWN", "UNBLOCKED", "ERR max number of clients"});
    // The server's words about an unknown command repeat its arguments, a password among them.
    if (error.starts_with("ERR unknown command")) {
        return refusal("the server lacks a command that latchkey needs; use Redis 7.0 or later, or "
                       "Valkey");
    }
    const std::string said = "the server said " + quote(error.substr(0, 300));
    if (std::ranges::any_of(passing_errors,
                            [error](auto code) { return error.starts_with(code); })) {
        return passing(said);
    }
    if (error.starts_with("NOAUTH")) {
        return refusal("the server wants a password; put it in the URL, as in "
                       "redis://:PASSWORD@host:6379");
    }
    if (error.starts_with("WRONGPASS")) {
        return refusal("the server refused the user name or password; check both");
    }
    if (error.starts_with("NOPERM")) {
        return refusal(said + "; give the ACL user the rights in docs/deployment.md");
    }
    return refusal(said);
}

} // namespace latchkey::redis
