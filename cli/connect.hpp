#pragma once

#include "arguments.hpp"

#include <latchkey/client.hpp>

namespace latchkey::cli {

/// A client for `--url`, or else for `LATCHKEY_URL`.
[[nodiscard]] Client connect(const Arguments& arguments);

} // namespace latchkey::cli
