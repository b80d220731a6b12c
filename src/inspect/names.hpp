#pragma once

#include "engine/core.hpp"

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::inspect {

/// Throws `std::invalid_argument`.
void check_pattern(std::string_view pattern);

/// The names that match and have a key on any primary, sorted. Throws if one cannot be scanned. It
/// starts from the primary that last answered about `core.server()`.
[[nodiscard]] std::vector<std::string> find_names(engine::Core& core, std::string_view pattern,
                                                  const std::stop_token& stop);

} // namespace latchkey::inspect
