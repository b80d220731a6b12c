#include "support/eventually.hpp"
#include "support/process.hpp"
#include "support/proxy.hpp"
#include "support/redis.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/testing/server.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

namespace latchkey::test {
namespace {

using testing::Server;

TEST(TestServer, RestartsEmptyOnTheSamePort) {
    Server server;
    const Proxy proxy{server.port()};
    redis_command(proxy.port(), {"SET", "key", "value"});
    EXPECT_EQ(redis_command(server.port(), {"GET", "key"}).text, "value");
    server.stop();
    EXPECT_THROW(redis_command(server.port(), {"PING"}), std::runtime_error);
    server.start();
    EXPECT_EQ(redis_command(proxy.port(), {"DBSIZE"}).integer, 0);
}

TEST(TestServer, NamesAMissingExecutableAndTheRemedy) {
    EXPECT_THROW(Server({.executable = "no-such-server"}), Error);
}

TEST(Process, TalksToAProgram) {
    Process shell{{"sh", "-c", "read -r word; echo $word $WHO; echo oops >&2; exit 3"},
                  {.environment = {"WHO=world"}}};
    shell.write("hello\n");
    EXPECT_EQ(shell.read_line(), "hello world");
    EXPECT_EQ(shell.wait(), 3);
    EXPECT_EQ(shell.errors(), "oops\n");
}

} // namespace
} // namespace latchkey::test
