#pragma once

#include <cctz/time_zone.h>

#include <string>
#include <string_view>

namespace latchkey::jobs {

/// Throws `std::invalid_argument` unless `name` is an IANA zone that this machine has.
[[nodiscard]] cctz::time_zone load_zone(std::string_view name);

/// The machine's zone by its IANA name, which other replicas can follow.
[[nodiscard]] std::string machine_zone();

} // namespace latchkey::jobs
