#pragma once

#include <latchkey/client.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace latchkey::inspect {

/// The names that match and have a key on any primary, sorted. It throws if one cannot be scanned.
[[nodiscard]] std::vector<std::string> find_names(const Client& client, std::string_view pattern);

} // namespace latchkey::inspect
