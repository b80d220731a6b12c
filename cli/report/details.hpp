#pragma once

#include <latchkey/errors.hpp>
#include <latchkey/inspect.hpp>

#include <string>
#include <string_view>

namespace latchkey::cli::report {

/// All that is known of an object, as lines and tables for a person.
[[nodiscard]] std::string details(const ObjectInfo& object);

[[nodiscard]] Misconfigured no_such_object(std::string_view name, std::string_view server);

} // namespace latchkey::cli::report
