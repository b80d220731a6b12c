#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

/// Arguments outside these limits throw `std::invalid_argument` and change nothing.
namespace latchkey::limits {

/// Names and ids are any bytes, from one up to this many.
inline constexpr std::size_t max_name_size = 1024;

/// A label travels with every request.
inline constexpr std::size_t max_label_size = 256;

/// The most permits, parties or counts.
inline constexpr std::int64_t max_count = 1'000'000'000;

inline constexpr std::chrono::milliseconds min_lease{100};
inline constexpr std::chrono::hours max_lease{24 * 30};

/// The longest `ttl` or `keep`.
inline constexpr std::chrono::hours max_retention{24 * 3650};

} // namespace latchkey::limits

namespace latchkey {

/// How long a dead process blocks others, unless an option says otherwise.
inline constexpr std::chrono::seconds default_lease{15};

} // namespace latchkey
