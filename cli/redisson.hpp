#pragma once

#include "arguments.hpp"

#include <fmt/format.h>

#include <initializer_list>
#include <stdexcept>

namespace latchkey::cli {

inline constexpr Option redisson_option{.names = "redisson",
                                        .help = "Use the object of this name in Java's Redisson"};

/// Whether `--redisson` was given. Throws if it was, with an option that its objects lack.
[[nodiscard]] inline bool uses_redisson(const Arguments& arguments,
                                        std::initializer_list<Option> lacking = {}) {
    for (const Option& option : lacking) {
        if (arguments.has(redisson_option) && arguments.has(option)) {
            throw std::invalid_argument{fmt::format(
                "--{} does not apply to Redisson's objects; leave out that or --redisson",
                option.name())};
        }
    }
    return arguments.has(redisson_option);
}

} // namespace latchkey::cli
