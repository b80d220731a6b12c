#include "cli/shell.hpp"

#include "support/topology/certificates.hpp"

namespace latchkey::test {
namespace {

using CliTls = Shell;

TEST_F(CliTls, VerifiesTheServerAndShowsAClientCertificateAsItsOptionsSay) {
    const Certificates certificates{"DNS:redis.test"};
    const testing::ReservedPort reserved;
    const std::string port = std::to_string(reserved.number);
    const testing::Server tls_server{
        {.arguments = {"--tls-port", port, "--tls-ca-cert-file", certificates.ca(),
                       "--tls-cert-file", certificates.server_cert(), "--tls-key-file",
                       certificates.server_key()}}};
    const auto ran = [&](const std::string& options) {
        return run("latchkey --url 'rediss://127.0.0.1:" + port +
                   "?min_uptime=0&connect_timeout=2s' " + options + " lock x -- echo ran")
                   .output == "ran\n";
    };
    const std::string trust = " --cacert " + certificates.ca();
    const std::string identity =
        " --cert " + certificates.client_cert() + " --key=" + certificates.client_key();

    EXPECT_TRUE(ran("--sni redis.test" + trust + identity));
    EXPECT_TRUE(ran("--insecure" + identity));
    EXPECT_FALSE(ran("--sni redis.test" + identity));
    EXPECT_FALSE(ran(trust + identity));
}

} // namespace
} // namespace latchkey::test
