#include "cli/shell.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using CliLatch = Shell;

TEST_F(CliLatch, ReleasesAWaiterThatCameBeforeItExistedAfterTheLastCountDown) {
    Process waiter{script("exec latchkey latch wait x")};
    ASSERT_TRUE(comes_to_wait(waiter));
    ASSERT_EQ(status_of("latchkey latch set x ' 2' && latchkey latch down x"), 0);
    EXPECT_TRUE(fails("latchkey latch wait x -n", 1, "not open"));
    EXPECT_TRUE(fails("latchkey latch wait x -w 20ms -E 9", 9, "not open"));
    EXPECT_TRUE(waiter.running());
    ASSERT_EQ(status_of("latchkey latch down x"), 0);
    EXPECT_EQ(waiter.wait(), 0);
    EXPECT_EQ(status_of("latchkey latch wait x -n"), 0);
}

TEST_F(CliLatch, TakesTheSameNumberAgainButNotAnotherWhileCounting) {
    ASSERT_EQ(status_of("latchkey latch set x 3 && latchkey latch down x"), 0);
    EXPECT_EQ(status_of("latchkey latch set x 3"), 0);
    EXPECT_TRUE(fails("latchkey latch set x 2", 78, "still counting down from 3"));
    EXPECT_EQ(client.latch("x").count(), 2);
    client.latch("x").count_down(2);
    EXPECT_EQ(status_of("latchkey latch set x 5"), 0);
    EXPECT_EQ(client.latch("x").count(), 5);
}

TEST_F(CliLatch, CountsEachIdOnce) {
    EXPECT_EQ(
        status_of("set -e; for id in a a -b; do latchkey latch down x --count 5 --id $id; done"),
        0);
    EXPECT_EQ(client.latch("x").count(), 3);
}

TEST_F(CliLatch, IsCreatedOnlyByThoseWhoGiveACount) {
    EXPECT_TRUE(fails("latchkey latch down x", 78, "\"x\""));
    EXPECT_EQ(status_of("latchkey latch wait x --count 4 -n"), 1);
    EXPECT_EQ(client.latch("x").count(), 4);
    EXPECT_TRUE(fails("latchkey latch down x --count 5", 78, "\"x\""));
}

TEST_F(CliLatch, FailsItsWaitersWith76WhenCancelled) {
    Process waiter{script("exec latchkey latch wait x --count 1 -E 9")};
    ASSERT_TRUE(eventually([&] { return client.latch("x").armed_count() == 1; }));
    ASSERT_EQ(status_of("latchkey latch cancel x"), 0);
    EXPECT_EQ(waiter.wait(), 76);
    EXPECT_TRUE(fails("latchkey latch down x", 76, "cancelled"));
}

TEST_F(CliLatch, ExpiresAfterItsTtlOrItsKeep) {
    ASSERT_EQ(status_of("latchkey latch set unfinished 1 --ttl 100ms && "
                        "latchkey latch set open 1 --keep 100ms && latchkey latch down open"),
              0);
    EXPECT_TRUE(eventually([&] {
        return !client.latch("unfinished").armed_count() && !client.latch("open").armed_count();
    }));
}

TEST_F(CliLatch, EndsAWaitOnASignal) {
    Process waiter{script("exec latchkey latch wait x")};
    ASSERT_TRUE(comes_to_wait(waiter));
    waiter.signal(SIGTERM);
    EXPECT_EQ(waiter.wait(), 128 + SIGTERM);
}

} // namespace
} // namespace latchkey::test
