#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace latchkey::redis {

struct Key {
    std::string text;
    /// Keys of one bucket share a cluster slot, and there a ledger.
    std::uint16_t bucket = 0;
};

/// Names of keys and channels, as docs/stored-layout.md gives them.
inline constexpr std::uint16_t bucket_count = 1024;
inline constexpr std::uint16_t slot_count = 16384;

[[nodiscard]] Key object_key(std::string_view prefix, std::string_view name);

/// A key that another program has named, so that it can be in any slot. Each slot has a bucket for
/// these, numbered on from `bucket_count`.
[[nodiscard]] Key foreign_key(std::string text);
[[nodiscard]] constexpr bool is_foreign(std::uint16_t bucket) {
    return bucket >= bucket_count;
}

[[nodiscard]] std::string ledger_key(std::string_view prefix);
/// In a cluster, where a script reaches only one slot.
[[nodiscard]] std::string ledger_key(std::string_view prefix, std::uint16_t bucket);

/// The bucket whose tag is in the name of a key or channel.
[[nodiscard]] std::optional<std::uint16_t> bucket_in(std::string_view name);
[[nodiscard]] std::uint16_t slot_of(std::uint16_t bucket);

} // namespace latchkey::redis
