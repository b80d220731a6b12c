#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace latchkey::redis {

struct Key {
    std::string text;
    /// Keys of one bucket share a hash tag, and so a cluster slot.
    std::uint16_t bucket = 0;
};

/// Names of keys and channels, as docs/stored-layout.md gives them.
inline constexpr std::uint16_t bucket_count = 1024;

[[nodiscard]] Key object_key(std::string_view prefix, std::string_view name);
[[nodiscard]] std::string ledger_key(std::string_view prefix);
[[nodiscard]] std::string channel_name(std::string_view ledger, std::string_view client);

} // namespace latchkey::redis
