#pragma once

#include <latchkey/duration.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace latchkey::redis {

/// The named arguments of a request, which its script reads as a table. A false flag or an empty
/// optional is left out, and so reads as nil. Durations go as whole milliseconds, rounded up.
class Fields {
public:
    template <std::same_as<bool> Bool>
    Fields& add(std::string_view name, Bool flag) {
        return flag ? add_json(name, "true") : *this;
    }
    Fields& add(std::string_view name, std::int64_t number);
    Fields& add(std::string_view name, Duration duration);
    /// Any bytes.
    Fields& add(std::string_view name, std::string_view text);

    template <class Value>
    Fields& add(std::string_view name, const std::optional<Value>& value) {
        return value ? add(name, *value) : *this;
    }

    /// A JSON object, or empty if there are no fields.
    [[nodiscard]] const std::string& json() const { return json_; }

private:
    Fields& add_json(std::string_view name, std::string_view value);

    std::string json_;
};

} // namespace latchkey::redis
