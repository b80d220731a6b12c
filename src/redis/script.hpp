#pragma once

#include <string_view>

namespace latchkey::redis {

/// A Lua script, embedded at build time.
struct Script {
    std::string_view sha1;
    std::string_view source;
};

} // namespace latchkey::redis
