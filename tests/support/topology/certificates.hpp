#pragma once

#include "testing/temporary_directory.hpp"

#include <string>

namespace latchkey::test {

/// A new authority, with a certificate for servers and one for clients. Members are PEM files.
class Certificates {
public:
    explicit Certificates(const std::string& server_names = "DNS:localhost,IP:127.0.0.1");

    [[nodiscard]] std::string ca() const { return directory_.path() + "/ca.crt"; }
    [[nodiscard]] std::string server_cert() const { return directory_.path() + "/server.crt"; }
    [[nodiscard]] std::string server_key() const { return directory_.path() + "/server.key"; }
    [[nodiscard]] std::string client_cert() const { return directory_.path() + "/client.crt"; }
    [[nodiscard]] std::string client_key() const { return directory_.path() + "/client.key"; }

private:
    testing::TemporaryDirectory directory_;
};

} // namespace latchkey::test
