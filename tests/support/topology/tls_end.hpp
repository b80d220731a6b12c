#pragma once

#include "support/topology/certificates.hpp"

#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace latchkey::test {

/// What connections share. Loading it takes milliseconds of processor time.
using TlsIdentity = std::shared_ptr<ssl_ctx_st>;
[[nodiscard]] TlsIdentity load_identity(const Certificates& certificates);

/// The server's side of one TLS connection, with no socket.
class TlsEnd {
public:
    explicit TlsEnd(const TlsIdentity& identity);

    [[nodiscard]] std::string decrypt(const std::string& received);

    /// All that is now to be sent, the handshake included. So call it with no text too.
    [[nodiscard]] std::string encrypt(const std::string& text);

private:
    std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

} // namespace latchkey::test
