#include "library/fixture.hpp"
#include "library/worker.hpp"
#include "support/forked.hpp"
#include "support/stream.hpp"

#include <latchkey/testing/server.hpp>

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <set>

namespace latchkey::test {
namespace {

using testing::Server;

bool answers(std::uint16_t port) {
    try {
        return redis_command(port, {"PING"}).text == "PONG";
    } catch (const std::runtime_error&) {
        return false;
    }
}

bool directory_exists(const std::string& socket_path) {
    return ::access(socket_path.substr(0, socket_path.rfind('/')).c_str(), F_OK) == 0;
}

TEST(TestServer, RestartsEmptyOnTheSamePort) {
    Server server;
    redis_command(server.port(), {"SET", "key", "value"});
    server.start();
    EXPECT_EQ(redis_command(server.port(), {"DBSIZE"}).integer, 1);
    server.restart();
    EXPECT_EQ(redis_command(server.port(), {"DBSIZE"}).integer, 0);
    server.stop();
    server.stop();
    EXPECT_FALSE(answers(server.port()));
    server.start();
    EXPECT_TRUE(answers(server.port()));
}

TEST(TestServer, AnswersNothingWhileItIsPaused) {
    Server server;
    server.pause();
    Background<bool> ping{[&](const std::stop_token&) { return answers(server.port()); }};
    EXPECT_FALSE(ping.ends_within(a_while));
    server.resume();
    EXPECT_TRUE(ping.get());
    server.pause(); // the destructor must cope with this
}

TEST(TestServer, TakesMoreConfigurationAndExplainsWhatItRejects) {
    const Server server{{.arguments = {"--requirepass", "two words"}}};
    EXPECT_EQ(redis_command(server.port(), {"AUTH", "two words"}).text, "OK");
    EXPECT_TRUE(
        mentions(message_of<Error>([] { Server({.arguments = {"--no-such", "1"}}); }), "no-such"));
}

TEST(TestServer, NamesAMissingExecutableAndTheRemedy) {
    const auto message = message_of<Error>([] { Server({.executable = "no-such-server"}); });
    EXPECT_TRUE(mentions(message, "\"no-such-server\""));
    EXPECT_TRUE(mentions(message, "LATCHKEY_REDIS_SERVER"));
}

TEST(TestServer, TakesItsExecutableFromTheEnvironment) {
    Forked child{[] {
        ::setenv("LATCHKEY_REDIS_SERVER", "false", 1); // NOLINT(concurrency-mt-unsafe)
        EXPECT_TRUE(mentions(message_of<Error>([] { Server{}; }), "\"false\" ended with status 1"));
    }};
    EXPECT_TRUE(child.passed());
}

TEST(TestServer, GetsItsOwnPortAndOutlivesTheThreadThatMadeIt) {
    std::array<std::optional<Server>, 6> servers;
    in_parallel(6, [&](int index) { servers.at(static_cast<std::size_t>(index)).emplace(); });
    std::set<std::uint16_t> ports;
    for (const auto& server : servers) {
        ports.insert(server->port());
        EXPECT_TRUE(throughout(20ms, [&] { return answers(server->port()); }));
    }
    EXPECT_EQ(ports.size(), servers.size());
}

TEST(TestServer, IsLeftAloneByAForkedChildAndGoesWithItsOwner) {
    std::optional<Server> server{std::in_place};
    const auto socket_path = server->socket_path();
    EXPECT_TRUE(Forked{[&] { server.reset(); }}.passed());
    EXPECT_TRUE(answers(server->port()));
    EXPECT_TRUE(directory_exists(socket_path));

    const Forked lingering{[] { ::pause(); }};
    server.reset();
    EXPECT_FALSE(directory_exists(socket_path));
}

TEST(TestServer, GoesWithAProcessThatIsKilled) {
    const Server unused;
    Worker owner{unused.url(), long_lease};
    const auto socket_path = owner.ask("start_server");
    const auto port = static_cast<std::uint16_t>(std::stoi(owner.ask("server_port")));
    auto connection = Stream::connect(port);
    ASSERT_TRUE(connection.is_open());
    owner.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return connection.receive().empty() && !connection.is_open(); }));
    EXPECT_TRUE(eventually([&] { return !directory_exists(socket_path); }));
}

} // namespace
} // namespace latchkey::test
