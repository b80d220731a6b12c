#pragma once

#include <string>
#include <string_view>

namespace latchkey {

/// Makes any bytes safe for a terminal or a log line. Control characters, those that reorder text
/// or pass for nothing or a space, and bytes that are not UTF-8 become escapes such as `\n` and
/// `\x1b`; the rest is kept.
[[nodiscard]] std::string printable(std::string_view text);

/// As `printable`, in double quotes, with `"` and `\` escaped so that no two names look alike.
[[nodiscard]] std::string quote(std::string_view text);

} // namespace latchkey
