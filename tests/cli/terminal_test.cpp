#include "cli/terminal_fixture.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

TEST_F(CliTerminal, TheCommandHasItAcrossCtrlZAndFg) {
    enter_in_a_shell("latchkey lock x -- ./ask");
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(survives_ctrl_z_and_fg());
    EXPECT_TRUE(last_status_is(0));
}

TEST_F(CliTerminal, ANestedCommandHasItAcrossCtrlZAndFg) {
    enter_in_a_shell("latchkey lock x -- latchkey lock y -- ./ask");
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(survives_ctrl_z_and_fg());
    EXPECT_TRUE(last_status_is(0));
}

TEST_F(CliTerminal, AScriptStopsWithItsCommandAndGetsTheTerminalBack) {
    enter_in_a_shell("sh -c 'latchkey lock x -- ./ask; ./ask'");
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(survives_ctrl_z_and_fg());
    EXPECT_TRUE(shows("in the foreground"));
    EXPECT_TRUE(answers("script"));
}

TEST_F(CliTerminal, APipelineStopsAsAWholeAndItsCommandGetsTheTerminalOnAsking) {
    enter_in_a_shell("latchkey lock x -- sh -c './ask; exec ./ask' | cat");
    ASSERT_TRUE(shows("in the background"));
    ASSERT_TRUE(answers("first"));
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(survives_ctrl_z_and_fg());
    EXPECT_TRUE(last_status_is(0));
}

TEST_F(CliTerminal, APagerKeepsItWhileTheCommandDoesNotAsk) {
    enter_in_a_shell("latchkey lock x -- yes | (read -r _; exec ./ask)");
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(survives_ctrl_z_and_fg());
    EXPECT_TRUE(last_status_is(0));
}

TEST_F(CliTerminal, APagerGetsItBackAfterTheCommandHasAsked) {
    enter_in_a_shell("latchkey lock x -- sh -c './ask; exec yes' | (read -r _; exec ./ask)");
    ASSERT_TRUE(shows("in the background"));
    ASSERT_TRUE(answers("password"));
    EXPECT_TRUE(answers("pager"));
}

TEST_F(CliTerminal, ABackgroundJobStopsForInputAndGetsItWithFg) {
    enter_in_a_shell("latchkey lock x -- ./ask &");
    ASSERT_TRUE(shows("in the background"));
    ASSERT_TRUE(shows("Stopped"));
    type("fg\n");
    EXPECT_TRUE(answers("now"));
}

TEST_F(CliTerminal, AScriptKeepsItWhileItsCommandRunsBehindAnAmpersand) {
    enter_in_a_shell("sh -c 'mkfifo up; latchkey lock x -- sh -c \": >up; sleep 60\" & "
                     "cat up; ./ask; kill $!; wait $!'");
    ASSERT_TRUE(shows("in the foreground"));
    ASSERT_TRUE(answers("script"));
    EXPECT_TRUE(last_status_is(128 + SIGTERM));
}

TEST_F(CliTerminal, CtrlCEndsTheCommandAndTheLoopAroundIt) {
    enter_in_a_shell("bash -c 'for _ in 1 2; do latchkey lock x -- ./ask; done'");
    ASSERT_TRUE(shows("in the foreground"));
    type(ctrl_c);
    EXPECT_TRUE(last_status_is(128 + SIGINT));
    EXPECT_TRUE(eventually([&] { return !client.mutex("x").is_locked(); }, default_lease / 2));
}

TEST_F(CliTerminal, CtrlCEndsAWaitAndTheLoopAroundIt) {
    enter_in_a_shell("bash -c 'for _ in 1 2; do latchkey barrier wait x --parties 2; done'");
    ASSERT_TRUE(eventually([&] { return client.barrier("x").waiting() == 1; }));
    type(ctrl_c);
    EXPECT_TRUE(last_status_is(128 + SIGINT));
}

TEST_F(CliTerminal, AWaitGoesOnAfterCtrlZAndFg) {
    enter_in_a_shell("latchkey barrier wait x --parties 2");
    ASSERT_TRUE(eventually([&] { return client.barrier("x").waiting() == 1; }));
    type(ctrl_z);
    ASSERT_TRUE(last_status_is(128 + SIGTSTP));
    type("fg\n");
    client.barrier("x").arrive_and_wait();
    EXPECT_TRUE(shows("0 1"));
}

TEST_F(CliTerminal, ASuspendedCommandIsEndedWithItsLease) {
    enter_in_a_shell("latchkey lock x --lease 2s -- ./ask");
    ASSERT_TRUE(shows("in the foreground"));
    type(ctrl_z);
    EXPECT_TRUE(shows("lost the lease"));
    EXPECT_TRUE(shows("Exit 75"));
}

TEST_F(CliTerminal, CtrlZIsIgnoredWhereNoShellCouldUndoIt) {
    open("latchkey lock x -- ./ask");
    ASSERT_TRUE(shows("in the foreground"));
    type(ctrl_z);
    EXPECT_TRUE(answers("still here"));
    EXPECT_EQ(leader->wait(), 0);
}

} // namespace
} // namespace latchkey::test
