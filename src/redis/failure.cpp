#include "redis/failure.hpp"

#include "redis/scan.hpp"

#include <latchkey/text.hpp>

#include <algorithm>
#include <array>

namespace latchkey::redis {
namespace {

/// From "MOVED 3999 host:port". An IPv6 address comes without brackets.
Endpoint redirect_target(std::string_view error) {
    const std::string_view address = cut(cut(error, ' ').second, ' ').second;
    const auto colon = address.rfind(':');
    const auto port = read_number<std::uint16_t>(address.substr(colon + 1));
    return {.host = std::string{address.substr(0, colon)}, .port = port.value_or(0)};
}

Failure meaning_of(std::string_view error) {
    // With each of these the server ran no part of the command.
    constexpr auto passing_errors = std::to_array<std::string_view>(
        {"NOSCRIPT", "LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF",
         "CLUSTERDOWN", "UNBLOCKED", "ERR max number of clients"});
    // The server's words about an unknown command repeat its arguments, a password among them.
    if (error.starts_with("ERR unknown command")) {
        return refusal("the server lacks a command that latchkey needs; use Redis 7.0 or later, or "
                       "Valkey");
    }
    const std::string said = "the server said " + quote(error.substr(0, 300));
    if (error.starts_with("TRYAGAIN")) {
        return {.kind = Failure::Kind::split, .message = said};
    }
    if (error.starts_with("MOVED ") || error.starts_with("ASK ")) {
        const Endpoint target = redirect_target(error);
        const auto kind = error.starts_with("ASK") ? Failure::Kind::ask : Failure::Kind::moved;
        const bool usable = target.port != 0 && target.host != "?";
        return usable ? Failure{.kind = kind, .message = said, .target = target} : passing(said);
    }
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
    if (error.starts_with("ERR DB index")) {
        return refusal("the server has no database with that number; use a lower one in the URL");
    }
    if (error.starts_with("NOPERM")) {
        return refusal(said + "; give the ACL user the rights in docs/deployment.md");
    }
    return refusal(said);
}

} // namespace

Failure interpret(std::string_view error) {
    Failure failure = meaning_of(error);
    failure.code = cut(error, ' ').first;
    return failure;
}

} // namespace latchkey::redis
