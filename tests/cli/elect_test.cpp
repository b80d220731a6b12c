#include "cli/shell.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using CliElect = Shell;

TEST_F(CliElect, LeadsWithItsValueAndTermWhileTheCommandRuns) {
    Process first{script(
        "exec latchkey elect x --value 'a b' -- sh -c 'echo $LATCHKEY_TOKEN; read -r _; exit 4'")};
    const std::string term = first.read_line().value();
    EXPECT_EQ(run("latchkey leader x").output, "a b\n");
    EXPECT_TRUE(run("latchkey leader x --json")
                    .output.starts_with(R"({"value":"a b","term":)" + term + R"(,"host":)"));
    EXPECT_TRUE(fails("latchkey elect x -n -- echo ran", 1, "has another leader"));
    EXPECT_TRUE(fails("latchkey elect x -w 20ms -E 7 -- echo ran", 7, "gave up"));
    first.write("\n");
    EXPECT_EQ(first.wait(), 4);
    EXPECT_TRUE(fails("latchkey leader x", 1, "has no leader\n"));
    EXPECT_EQ(status_of(R"sh([ "$(latchkey elect x -- latchkey leader x)" = "$HOSTNAME" ])sh"), 0);
}

TEST_F(CliElect, IsSucceededWhenKilledAndAWatcherSeesEachChange) {
    Process watcher{script("exec latchkey leader x --watch")};
    EXPECT_EQ(watcher.read_line(), "");
    Process first{script("exec latchkey elect x --value one --lease 2s -- sleep 60")};
    EXPECT_EQ(watcher.read_line(), "one");
    Process second{script("exec latchkey elect x --value two -- sh -c 'read -r _'")};
    ASSERT_TRUE(comes_to_wait(second));
    first.signal(SIGKILL);
    EXPECT_EQ(watcher.read_line(), "two");
    second.write("\n");
    EXPECT_EQ(watcher.read_line(), "");
    watcher.signal(SIGTERM);
    EXPECT_EQ(watcher.wait(), 128 + SIGTERM);
}

TEST_F(CliElect, EndsTheCommandWhenDeposed) {
    Process leader{script("exec latchkey elect x -- sh -c 'echo up; exec sleep 60'")};
    ASSERT_EQ(leader.read_line(), "up");
    EXPECT_TRUE(client.election("x").depose());
    EXPECT_EQ(leader.wait(), 75);
}

TEST_F(CliElect, WaitsForALeaderIfAskedAndPrintsAnyValueOnOneLine) {
    EXPECT_TRUE(fails("latchkey leader x -w 20ms", 1, "gave up"));
    Process asker{script("exec latchkey leader x -w 1m")};
    ASSERT_TRUE(comes_to_wait(asker));
    const Leadership leadership = client.election("x").campaign("a\n\x1b[2J");
    EXPECT_EQ(asker.read_line(), R"(a\n\x1b[2J)");
    EXPECT_EQ(asker.wait(), 0);
}

TEST_F(CliElect, RefusesBadUsageAndAnotherKindOfObject) {
    EXPECT_TRUE(fails("latchkey elect x --value '' -- true", 64, "--value"));
    EXPECT_TRUE(fails("latchkey elect x --value $(printf %01025d 0) -- true", 64, "1024 bytes"));
    EXPECT_TRUE(fails("latchkey leader x --watch -w 1", 64, "contradict"));
    EXPECT_TRUE(fails("latchkey lock x -- latchkey leader x", 78, "in use as a mutex"));
}

} // namespace
} // namespace latchkey::test
