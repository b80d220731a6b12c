#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace latchkey::cli {

/// Writes a result to standard output. Throws `std::system_error` if it cannot.
void print(std::string_view text);

/// Without a scheme, a URL looks like a name such as "user:1@example.com".
enum class Urls : std::uint8_t { with_scheme, any };

/// Leaves out whatever looks like a password between quotes, as a URL may have been typed in any
/// place.
[[nodiscard]] std::string without_passwords(std::string_view text, Urls urls = Urls::with_scheme);

/// Writes a line to standard error. Put the user's words through `latchkey::quote`, for
/// `without_passwords` to find them.
void complain(std::string_view message);

} // namespace latchkey::cli
