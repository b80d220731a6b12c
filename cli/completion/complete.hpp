#pragma once

#include "command.hpp"

#include <span>
#include <string>

namespace latchkey::cli {

/// For `latchkey --complete WORD...`, which the scripts beside this file call with the words up to
/// the cursor. The first line of the answer tells what the last word can be:
///
///     words      one of the lines that follow: a word, and perhaps a tab and what it means
///     files      a path, after the `=` if it is an option with its value
///     program    part of the command line that follows `--`
[[nodiscard]] std::string complete(const Commands& commands, std::span<const std::string> words);

} // namespace latchkey::cli
