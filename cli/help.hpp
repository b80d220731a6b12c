#pragma once

#include "command.hpp"

#include <string>
#include <string_view>

namespace latchkey::cli {

/// `latchkey lock NAME [OPTIONS] -- CMD...`
[[nodiscard]] std::string usage(const Command& command);

/// For `latchkey --help`.
[[nodiscard]] std::string program_help(const Commands& commands);

/// For `latchkey latch --help`: the verbs of one group, with their examples.
[[nodiscard]] std::string group_help(std::string_view group, const Commands& verbs);

/// For `latchkey latch wait --help`.
[[nodiscard]] std::string command_help(const Command& command);

} // namespace latchkey::cli
