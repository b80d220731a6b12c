#pragma once

#include <latchkey/inspect.hpp>

#include <string>
#include <string_view>

namespace latchkey::cli::report {

/// One printable line: "held by web-3, pid 4121, for 12 s", or "2 of 3 arrived". It needs only
/// `Detail::summary`, and does not tell how many wait.
[[nodiscard]] std::string summary(const ObjectInfo& object);

/// A name for a table: quoted only if it would not be read right without.
[[nodiscard]] std::string shown(std::string_view name);

/// As exact as a person needs: "350 ms", "12 s", "4 min 7 s", "3 h 20 min", "2 d 5 h".
[[nodiscard]] std::string rough(Duration duration);

/// "in 12 s", or "12 s ago".
[[nodiscard]] std::string relative(Timestamp time, Timestamp now);

} // namespace latchkey::cli::report
