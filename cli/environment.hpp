#pragma once

#include <cstdlib>
#include <string_view>

namespace latchkey::cli {

/// Empty if it is not set. The program never changes its environment, so any thread may ask.
[[nodiscard]] inline std::string_view variable(const char* name) {
    const char* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe)
    return value != nullptr ? value : "";
}

} // namespace latchkey::cli
