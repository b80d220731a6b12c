#pragma once

#include "support/topology/certificates.hpp"

#include <memory>
#include <string>

struct ssl_st;

namespace latchkey::test {

/// The server's side of one TLS connection, with no socket.
class TlsEnd {
public:
    explicit TlsEnd(const Certificates& certificates);

    [[nodiscard]] std::string decrypt(const std::string& received);

    /// All that is now to be sent, the handshake included. So call it with no text too.
    [[nodiscard]] std::string encrypt(const std::string& text);

private:
    std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

} // namespace latchkey::test
