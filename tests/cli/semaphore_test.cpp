#include "cli/shell.hpp"

namespace latchkey::test {
namespace {

using CliSemaphore = Shell;

TEST_F(CliSemaphore, HoldsAsManyPermitsAsItTakesWhileTheCommandRuns) {
    Process holder{script("exec latchkey semaphore run x --permits 3 --take 2 --fair -- "
                          "sh -c 'echo $LATCHKEY_TOKEN; read -r _; exit 4'")};
    const auto token = holder.read_line();
    const auto holders = client.semaphore("x").holders();
    ASSERT_EQ(holders.size(), 1);
    EXPECT_EQ(std::to_string(holders[0].token), token);
    EXPECT_EQ(run("latchkey semaphore run x --permits 3 -n -- echo ran").output, "ran\n");
    EXPECT_TRUE(fails("latchkey semaphore run x --permits 3 --take 2 -n -- echo ran", 1, "busy"));
    EXPECT_TRUE(
        fails("latchkey semaphore run x --permits 3 --take 2 -w 20ms -E 7 -- echo ran", 7, "busy"));
    holder.write("\n");
    EXPECT_EQ(holder.wait(), 4);
    EXPECT_EQ(client.semaphore("x", 3).available(), 3);
}

TEST_F(CliSemaphore, RefusesAnotherNumberOfPermitsWhileInUse) {
    const Lease held = client.semaphore("x", 3).acquire();
    EXPECT_TRUE(fails("latchkey semaphore run x --permits 4 -- echo ran", 78, "\"x\""));
}

TEST_F(CliSemaphore, IsDrainedBySetAndServesItsWaitersAfterReset) {
    ASSERT_EQ(status_of("latchkey semaphore set x 0"), 0);
    EXPECT_TRUE(fails("latchkey semaphore run x --permits 1 -n -- echo ran", 1, "busy"));
    Process waiter{script("exec latchkey semaphore run x --permits 1 -- echo ran")};
    ASSERT_TRUE(comes_to_wait(waiter));
    ASSERT_EQ(status_of("latchkey semaphore reset x"), 0);
    EXPECT_EQ(waiter.read_line(), "ran");
}

TEST_F(CliSemaphore, EndsTheCommandAtMaxHold) {
    EXPECT_TRUE(fails("latchkey semaphore run x --permits 2 --max-hold 100ms -- sleep 60", 75,
                      "--max-hold"));
}

} // namespace
} // namespace latchkey::test
