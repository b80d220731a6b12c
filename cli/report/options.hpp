#pragma once

#include "arguments.hpp"

#include <string>

namespace latchkey::cli::report {

inline constexpr Option json_flag{.names = "json", .help = "Print JSON"};

/// The operand `[PATTERN]`.
[[nodiscard]] inline std::string pattern_in(const Arguments& arguments) {
    return arguments.operand_count() == 0 ? "*" : arguments.operand(0);
}

} // namespace latchkey::cli::report
