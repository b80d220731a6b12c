#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace latchkey::redis {

/// A host and port, or with port 0 the path of a Unix socket.
struct Endpoint {
    std::string host;
    std::uint16_t port = 0;

    [[nodiscard]] bool is_unix() const { return port == 0; }
    [[nodiscard]] bool is_local() const {
        return is_unix() || host == "localhost" || host == "127.0.0.1" || host == "::1";
    }
    [[nodiscard]] std::string text() const {
        if (is_unix()) {
            return host;
        }
        const bool ipv6 = host.contains(':');
        return (ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
    }

    friend auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

} // namespace latchkey::redis
