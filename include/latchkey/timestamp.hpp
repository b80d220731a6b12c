#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace latchkey {

/// A moment, to the millisecond. It converts to `std::chrono::system_clock::time_point`.
using Timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

/// Writes `2027-01-02T01:30:00+09:00`, with milliseconds only if there are any. `zone` is an IANA
/// name; an unknown one throws `std::invalid_argument`.
[[nodiscard]] std::string to_rfc3339(Timestamp time, std::string_view zone = "UTC");

/// Reads an RFC 3339 time, which ends in `Z` or an offset, or throws `std::invalid_argument`.
[[nodiscard]] Timestamp parse_rfc3339(std::string_view text);

} // namespace latchkey
