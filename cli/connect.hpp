#pragma once

#include "arguments.hpp"

#include <latchkey/client.hpp>

namespace latchkey::cli {

/// A client as `server_options` say, or else as the environment does.
[[nodiscard]] Client connect(const Arguments& arguments, Observer observer = {});

} // namespace latchkey::cli
