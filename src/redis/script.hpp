#pragma once

#include <cstddef>
#include <limits>
#include <string_view>

namespace latchkey::redis {

/// A Lua script, embedded at build time.
struct Script {
    std::string_view sha1;
    std::string_view source;
    /// How many objects one call may name, for a script that can take a millisecond over each.
    std::size_t most_objects = std::numeric_limits<std::size_t>::max();

    [[nodiscard]] constexpr Script for_few_objects() const {
        return {.sha1 = sha1, .source = source, .most_objects = 4};
    }
};

} // namespace latchkey::redis
