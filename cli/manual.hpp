#pragma once

#include "command.hpp"

#include <string>

namespace latchkey::cli {

/// The source of latchkey(1), for `latchkey --manual`.
[[nodiscard]] std::string manual_page(const Commands& commands);

} // namespace latchkey::cli
