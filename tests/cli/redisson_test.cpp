#include "cli/shell.hpp"

#include "support/redis.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using CliRedisson = Shell;

TEST_F(CliRedisson, LocksTheKeyOfThatNameAndReenters) {
    Process holder{script("exec latchkey lock x --redisson -- "
                          "latchkey lock x --redisson -n -- sh -c 'echo in; read -r _; exit 4'")};
    ASSERT_EQ(holder.read_line(), "in");
    EXPECT_EQ(redis_command(server.port(), {"HLEN", "x"}).integer, 1);
    EXPECT_TRUE(fails("latchkey lock x --redisson -w 20ms -- echo ran", 1, "busy"));
    EXPECT_EQ(run("latchkey lock x -n -- echo native").output, "native\n");
    holder.write("\n");
    EXPECT_EQ(holder.wait(), 4);
    EXPECT_FALSE(client.redisson().lock("x").is_locked());
}

TEST_F(CliRedisson, EndsTheCommandWhenItsLockIsForced) {
    Process holder{script("exec latchkey lock x --redisson -- sh -c 'echo in; exec sleep 60'")};
    ASSERT_EQ(holder.read_line(), "in");
    EXPECT_TRUE(client.redisson().lock("x").force_unlock());
    EXPECT_EQ(holder.wait(), 75);
}

TEST_F(CliRedisson, ReturnsPermitsHoweverTheCommandEnds) {
    const RedissonSemaphore semaphore = client.redisson().semaphore("x");
    Process holder{script("exec latchkey semaphore run x --redisson --permits 3 --take 2 -- "
                          "sh -c 'echo in; exec sleep 60'")};
    ASSERT_EQ(holder.read_line(), "in");
    EXPECT_EQ(semaphore.available(), 1);
    EXPECT_TRUE(fails("latchkey semaphore run x --redisson --take 2 -n -- echo ran", 1, "busy"));
    EXPECT_EQ(status_of("latchkey semaphore run x --redisson -- no-such-program"), 127);
    EXPECT_EQ(status_of("latchkey semaphore run x --redisson --max-hold 50ms -- sleep 60"), 75);
    holder.signal(SIGTERM);
    EXPECT_EQ(holder.wait(), 128 + SIGTERM);
    EXPECT_EQ(semaphore.available(), 3);
}

TEST_F(CliRedisson, SetsAddsToAndResetsTheCounter) {
    EXPECT_EQ(status_of("for _ in 1 2; do latchkey semaphore set x 4 --redisson || exit; done"), 0);
    EXPECT_TRUE(fails("latchkey semaphore set x 9 --redisson", 78, "semaphore add"));
    EXPECT_EQ(status_of("latchkey semaphore add --redisson -- x -3"), 0);
    EXPECT_EQ(redis_command(server.port(), {"GET", "x"}).text, "1");
    EXPECT_EQ(status_of("latchkey semaphore reset x --redisson"), 0);
    EXPECT_EQ(redis_command(server.port(), {"EXISTS", "x"}).integer, 0);
}

TEST_F(CliRedisson, OpensALatchAtZero) {
    ASSERT_EQ(status_of("latchkey latch set x 3 --redisson && latchkey latch down x --redisson && "
                        "latchkey latch set x 3 --redisson"),
              0);
    EXPECT_TRUE(fails("latchkey latch set x 1 --redisson", 78, "still has 2"));
    EXPECT_TRUE(fails("latchkey latch wait x --redisson -n", 1, "not open"));
    Process waiter{script("exec latchkey latch wait x --redisson")};
    ASSERT_TRUE(comes_to_wait(waiter));
    client.redisson().latch("x").count_down();
    EXPECT_EQ(status_of("latchkey latch down x --redisson"), 0);
    EXPECT_EQ(waiter.wait(), 0);
}

TEST_F(CliRedisson, RefusesWhatRedissonLacksAndChangesNothing) {
    for (const std::string words :
         {"lock x --redisson --fair -- true", "lock x --redisson -s -- true",
          "semaphore run x --redisson --permits 2 --lease 5 -- true", "semaphore add x 1",
          "latch set x 2 --redisson --ttl 5", "latch down x --redisson --id a",
          "latch wait x --redisson --count 2", "latch cancel x --redisson"}) {
        EXPECT_TRUE(fails("latchkey " + words, 64, "--redisson")) << words;
    }
    EXPECT_TRUE(
        fails("latchkey semaphore run x --redisson --permits 2 --take 3 -- true", 64, "--take"));
    EXPECT_EQ(redis_command(server.port(), {"DBSIZE"}).integer, 0);
}

} // namespace
} // namespace latchkey::test
