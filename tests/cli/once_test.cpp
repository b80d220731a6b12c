#include "cli/shell.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using CliOnce = Shell;

TEST_F(CliOnce, RunsTheCommandOnOneOfManyAndSucceedsForAll) {
    const Result result = run("set -e; for i in 1 2 3 4; do "
                              "  (latchkey once v1 -- echo migrated; echo status $?) & "
                              "done; wait");
    EXPECT_EQ(result.output, "migrated\nstatus 0\nstatus 0\nstatus 0\nstatus 0\n");
}

TEST_F(CliOnce, RunsAgainAfterAFailureOrOnceForgotten) {
    EXPECT_EQ(status_of("latchkey once v1 -- sh -c 'exit 3'"), 3);
    EXPECT_TRUE(fails("latchkey once v1 -- ./absent", 127, "not found"));
    EXPECT_EQ(status_of("latchkey once v1 -- sh -c 'test $LATCHKEY_TOKEN -gt 0'"), 0);
    EXPECT_EQ(status_of("latchkey once v1 -- false"), 0);
    EXPECT_EQ(status_of("latchkey forget v1 && latchkey once v1 -- sh -c 'exit 4'"), 4);
}

TEST_F(CliOnce, ForgetsASuccessAfterItsKeep) {
    ASSERT_EQ(status_of("latchkey once v1 --keep 50ms -- true"), 0);
    EXPECT_TRUE(eventually([&] { return status_of("latchkey once v1 -- sh -c 'exit 3'") == 3; }));
}

TEST_F(CliOnce, GivesAWaiterItsTurnWhenTheRunnerIsKilled) {
    Process runner{script("exec latchkey once v1 --lease 1s -- sh -c 'echo $$; exec sleep 60'")};
    const pid_t command = read_pid(runner);
    EXPECT_TRUE(fails("latchkey once v1 -w 20ms -E 9 -- true", 9, "running elsewhere"));
    Process waiter{script("exec latchkey once v1 -- echo mine")};
    ASSERT_TRUE(comes_to_wait(waiter));
    runner.signal(SIGKILL);
    EXPECT_EQ(waiter.read_line(), "mine");
    EXPECT_FALSE(is_alive(command));
    EXPECT_EQ(waiter.wait(), 0);
}

} // namespace
} // namespace latchkey::test
