#include "redis/fields.hpp"

#include <fmt/format.h>

namespace latchkey::redis {

Fields& Fields::add(std::string_view name, std::int64_t number) {
    const fmt::format_int digits{number};
    return add_json(name, {digits.data(), digits.size()});
}

Fields& Fields::add(std::string_view name, Duration duration) {
    return add(name, std::chrono::ceil<std::chrono::milliseconds>(duration.value()).count());
}

// Bytes from 0x80 go as they are, UTF-8 or not: the server's JSON reader copies them through.
Fields& Fields::add(std::string_view name, std::string_view text) {
    std::string quoted = "\"";
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (byte < 0x20 || character == '"' || character == '\\') {
            quoted += fmt::format("\\u{:04x}", byte);
        } else {
            quoted += character;
        }
    }
    return add_json(name, quoted += '"');
}

Fields& Fields::add_json(std::string_view name, std::string_view value) {
    if (json_.empty()) {
        json_ = "{";
    } else {
        json_.back() = ',';
    }
    json_.append("\"").append(name).append("\":").append(value).append("}");
    return *this;
}

} // namespace latchkey::redis
