#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace latchkey::redis {

struct Failure {
    enum class Kind : std::uint8_t {
        passing, ///< Trying again may help.
        refusal, ///< Someone has to change the server or the settings.
    };

    Kind kind = Kind::passing;
    /// The cause, and for a refusal the remedy.
    std::string message{};

    [[nodiscard]] bool is_refusal() const { return kind == Kind::refusal; }
};

[[nodiscard]] inline Failure passing(std::string message) {
    return {.kind = Failure::Kind::passing, .message = std::move(message)};
}

[[nodiscard]] inline Failure refusal(std::string message) {
    return {.kind = Failure::Kind::refusal, .message = std::move(message)};
}

/// What an error reply means.
[[nodiscard]] Failure interpret(std::string_view error);

} // namespace latchkey::redis
