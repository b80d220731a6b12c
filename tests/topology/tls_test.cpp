#include "support/process.hpp"
#include "topology/fixture.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

namespace latchkey::test {
namespace {

/// A server whose certificate names only `locks.test`, and that wants one from its clients.
class StrictTls : public ::testing::Test {
protected:
    StrictTls() {
        server.primary().command({"CONFIG", "SET", "tls-auth-clients", "yes", "tls-ca-cert-file",
                                  files.ca(), "tls-cert-file", files.server_cert(), "tls-key-file",
                                  files.server_key()});
    }

    Certificates files{"DNS:locks.test"};
    Replicated server{{.tls = true}};
    std::string url =
        fmt::format("rediss://127.0.0.1:{}?min_uptime=0", server.primary().client_port());
    TlsOptions tls{.ca_file = files.ca(),
                   .cert_file = files.client_cert(),
                   .key_file = files.client_key(),
                   .server_name = "locks.test"};
};

TEST_F(StrictTls, IsSetUpFromOptions) {
    expect_working(Client{url, {.tls = tls}});
}

TEST_F(StrictTls, IsSetUpFromTheUrlWhichWinsOverOptions) {
    url += fmt::format("&tls_ca={}&tls_cert={}&tls_key={}&tls_server_name=locks.test", tls.ca_file,
                       tls.cert_file, tls.key_file);
    const TlsOptions wrong{.ca_file = server.certificates().ca(), .server_name = "other.test"};
    EXPECT_NO_THROW(Client(url, {.tls = wrong}).ping());
}

TEST_F(StrictTls, IsSetUpFromTheEnvironmentOverWhichOptionsWin) {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment
    ::setenv("LATCHKEY_URL", url.c_str(), 1);
    ::setenv("LATCHKEY_TLS_CA", tls.ca_file.c_str(), 1);
    ::setenv("LATCHKEY_TLS_CERT", tls.cert_file.c_str(), 1);
    ::setenv("LATCHKEY_TLS_KEY", tls.key_file.c_str(), 1);
    ::setenv("LATCHKEY_TLS_SERVER_NAME", "locks.test", 1);
    // NOLINTEND(concurrency-mt-unsafe)
    EXPECT_NO_THROW(Client::from_environment().ping());
    EXPECT_THROW(Client::from_environment({.tls = {.server_name = "other.test"}}).ping(),
                 Misconfigured);
}

#ifdef LATCHKEY_PROGRAM
TEST_F(StrictTls, IsSetUpFromTheProgramsFlagsOrEnvironment) {
    const auto locks = [&](std::vector<std::string> words, std::vector<std::string> environment) {
        words.insert(words.begin(), {LATCHKEY_PROGRAM, "lock", "orders", "--url", url});
        words.insert(words.end(), {"--", "echo", "held"});
        Process program{words, {.environment = std::move(environment)}};
        return program.wait() == 0 && program.output() == "held\n";
    };
    const std::vector<std::string> identity{"LATCHKEY_TLS_CERT=" + tls.cert_file,
                                            "LATCHKEY_TLS_KEY=" + tls.key_file};
    EXPECT_TRUE(locks({"--cacert", tls.ca_file, "--cert", tls.cert_file, "--key", tls.key_file,
                       "--sni", "locks.test"},
                      {}));
    EXPECT_TRUE(locks({}, {identity[0], identity[1], "LATCHKEY_TLS_CA=" + tls.ca_file,
                           "LATCHKEY_TLS_SERVER_NAME=locks.test"}));
    EXPECT_TRUE(locks({"--insecure"}, identity));
    EXPECT_FALSE(locks({}, identity));
}
#endif

TEST_F(StrictTls, RefusesACertificateFromAnUnknownAuthority) {
    for (const auto& authority : {std::string{}, server.certificates().ca()}) {
        tls.ca_file = authority;
        EXPECT_TRUE(mentions(refusal_of(Client{url, {.tls = tls}}), "tls_ca"));
    }
    EXPECT_EQ(calls_of(server.primary(), "hello"), 0);
}

TEST_F(StrictTls, RefusesACertificateForAnotherHost) {
    for (const char* name : {"", "other.test", "a.locks.test", "127.0.0.1"}) {
        tls.server_name = name;
        EXPECT_TRUE(mentions(refusal_of(Client{url, {.tls = tls}}), "mismatch"));
    }
    tls.server_name.clear();
    EXPECT_TRUE(mentions(
        refusal_of(Client{replaced(url, {{"127.0.0.1", "localhost"}}), {.tls = tls}}), "mismatch"));
    EXPECT_EQ(calls_of(server.primary(), "hello"), 0);
}

TEST_F(StrictTls, AcceptsAnyCertificateOnlyWhenToldTo) {
    tls.ca_file = tls.server_name = "";
    EXPECT_NO_THROW(Client(url + "&tls_verify=false", {.tls = tls}).ping());
}

TEST_F(StrictTls, SaysSoWhenAClientCertificateIsMissingOrRefused) {
    tls.cert_file = tls.key_file = "";
    EXPECT_TRUE(mentions(refusal_of(Client{url, {.tls = tls}}), "tls_cert"));
    tls.cert_file = server.certificates().client_cert();
    tls.key_file = server.certificates().client_key();
    EXPECT_TRUE(mentions(refusal_of(Client{url, {.tls = tls}}), "authority of our tls_cert"));
}

TEST_F(StrictTls, TakesTheKeyFromTheCertificatesFile) {
    const auto both = tls.cert_file + ".pem";
    std::ofstream{both} << std::ifstream{tls.key_file}.rdbuf()
                        << std::ifstream{tls.cert_file}.rdbuf();
    tls.cert_file = both;
    tls.key_file.clear();
    EXPECT_NO_THROW(Client(url, {.tls = tls}).ping());
}

TEST_F(StrictTls, NamesAFileThatItCannotUse) {
    for (const auto& [member, file] : {std::pair{&TlsOptions::ca_file, files.ca() + ".missing"},
                                       {&TlsOptions::cert_file, files.client_key()},
                                       {&TlsOptions::key_file, files.server_key()}}) {
        auto broken = tls;
        broken.*member = file;
        EXPECT_TRUE(mentions(
            message_of<std::invalid_argument>([&] { return Client(url, {.tls = broken}); }), file));
    }
}

TEST_F(StrictTls, SaysWhichHalfOfAClientsIdentityIsMissing) {
    const auto complaint = [&](const TlsOptions& half) {
        return message_of<std::invalid_argument>([&] { return Client(url, {.tls = half}); });
    };
    EXPECT_TRUE(
        mentions(complaint({.cert_file = tls.cert_file}), "give the certificate's own key"));
    EXPECT_TRUE(mentions(complaint({.key_file = tls.key_file}), "no certificate"));
}

TEST(Tls, VerifiesTheHostOfTheUrlByNameOrAddress) {
    const Replicated server{{.tls = true}};
    EXPECT_NO_THROW(Client{server.url()}.ping());
    EXPECT_NO_THROW(Client{replaced(server.url(), {{"127.0.0.1", "localhost"}})}.ping());
}

TEST(Tls, SendsANameButNoAddressAsSniAndNoPasswordInTheClear) {
    const auto first_bytes = [](const std::string& host, const std::string& query) {
        const Listener listener;
        const Client client{fmt::format("rediss://:hunter2@{}:{}?connect_timeout=1s{}", host,
                                        listener.port(), query)};
        auto caller = start_acquire(client.mutex("orders"));
        Stream stream;
        std::string bytes;
        EXPECT_TRUE(eventually([&] { return (stream = listener.accept()).is_open(); }));
        EXPECT_TRUE(eventually([&] { return !(bytes = stream.receive()).empty(); }));
        EXPECT_FALSE(mentions(bytes, "hunter2"));
        return bytes;
    };
    EXPECT_TRUE(mentions(first_bytes("localhost", ""), "localhost"));
    EXPECT_TRUE(mentions(first_bytes("127.0.0.1", "&tls_server_name=locks.test"), "locks.test"));
    EXPECT_FALSE(mentions(first_bytes("127.0.0.1", ""), "127.0.0.1"));
}

TEST(Tls, IsNeverDroppedInSilence) {
    Replicated server{{.tls = true}};
    const auto plain = fmt::format("127.0.0.1:{}?connect_timeout=500ms", server.primary().port());
    EXPECT_THROW(Client{"rediss://" + plain}.ping(), Error);
    EXPECT_THROW(Client("redis://" + plain, {.tls = {.ca_file = server.certificates().ca()}}),
                 std::invalid_argument);
    EXPECT_THROW(Client("redis://" + plain, {.tls = {.verify = false}}), std::invalid_argument);
    EXPECT_EQ(calls_of(server.primary(), "hello"), 0);
}

TEST(Tls, IsDoubtedWhenAPortDoesNotAnswerTheHandshake) {
    const Listener silent;
    const Client client{fmt::format("rediss://127.0.0.1:{}?connect_timeout=200ms", silent.port())};
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { client.ping(); }), "needs redis://"));
}

TEST(Tls, IsSuggestedWhenAPlainClientMeetsATlsPort) {
    Replicated server{{.tls = true}};
    const Client client{fmt::format("redis://127.0.0.1:{}", server.primary().client_port()),
                        {.connect_timeout = 1s}};
    EXPECT_TRUE(mentions(message_of<Error>([&] { client.ping(); }), "rediss://"));
}

TEST(Tls, StillReleasesAtTheExitOfAProgramThatUsedOpenSslFirst) {
    const Replicated redis{{.tls = true}};
    Process program{{OPENSSL_USER_PROGRAM, redis.url()}, {.capture_errors = false}};
    EXPECT_EQ(program.wait(), 0);
    EXPECT_TRUE(Client{redis.url()}.mutex("orders").try_acquire_for(patience));
}

TEST(Tls, ReachesSentinelsAndTheServersThatTheyName) {
    Sentinels sentinels{{.replicas = 1, .tls = true}};
    auto lease = Client{sentinels.url()}.mutex("orders", lasting).acquire();
    sentinels.fail_over();
    // Some Sentinel may still be at its own attempt, and a client waits that out.
    const Client newcomer{sentinels.url(),
                          {.connect_timeout = patience, .request_timeout = patience}};
    EXPECT_TRUE(newcomer.mutex("orders").is_locked());
    EXPECT_TRUE(lease.release());
}

TEST(Tls, ReachesEveryNodeOfACluster) {
    Cluster cluster{{.tls = true, .failure_timeout = never_fails}};
    const Client client{cluster.url()};
    expect_working(client);
    auto lease = client.mutex("orders", brief).acquire();
    cluster.begin_move(Cluster::slot_of(key_of("orders"))).finish();
    EXPECT_TRUE(is_renewed(lease));
    EXPECT_TRUE(lease.release());
}

} // namespace
} // namespace latchkey::test
