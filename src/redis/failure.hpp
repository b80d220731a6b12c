#pragma once

#include "redis/endpoint.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace latchkey::redis {

struct Failure {
    enum class Kind : std::uint8_t {
        unreachable, ///< No server answered.
        passing,     ///< One did, and trying again may help.
        refusal,     ///< Someone has to change the server or the settings.
        moved,       ///< The key's slot is at `target`.
        ask,         ///< The slot is on its way to `target`, which has the keys by now.
        split,       ///< The slot is on its way, and neither side has all the keys.
    };

    Kind kind = Kind::passing;
    /// The cause, and for a refusal the remedy.
    std::string message{};
    /// Its host is empty if that is the same as the sender's.
    Endpoint target{};
    /// The first word of the server's error, such as `LOADING`, if it sent one.
    std::string code{};

    [[nodiscard]] bool is_refusal() const { return kind == Kind::refusal; }
    [[nodiscard]] bool is_redirect() const { return kind >= Kind::moved; }
};

[[nodiscard]] inline Failure unreachable(std::string message) {
    return {.kind = Failure::Kind::unreachable, .message = std::move(message)};
}

[[nodiscard]] inline Failure passing(std::string message) {
    return {.kind = Failure::Kind::passing, .message = std::move(message)};
}

[[nodiscard]] inline Failure refusal(std::string message) {
    return {.kind = Failure::Kind::refusal, .message = std::move(message)};
}

/// What an error reply means.
[[nodiscard]] Failure interpret(std::string_view error);

} // namespace latchkey::redis
