#include "cli/shell.hpp"
#include "inspect/fixture.hpp"

#include <unistd.h>

namespace latchkey::test {
namespace {

class CliOperator : public Shell {
protected:
    /// Runs `commands` on a terminal, whose keys are the process's input.
    [[nodiscard]] std::vector<std::string> on_a_terminal(const std::string& commands) const {
        return script("TERM=xterm SHELL=$BASH exec script -qec '" + commands + "' /dev/null");
    }

    static ::testing::AssertionResult comes_to_show(Process& terminal, std::string_view text) {
        static_cast<void>(eventually([&] { return contains(terminal.output(), text); }));
        return mentions(terminal.output(), text);
    }

    const std::string pid = std::to_string(getpid());
};

TEST_F(CliOperator, LsAlignsAnyNameByItsWidthAndLetsNoneSteerTheTerminal) {
    // The third is one syllable, decomposed into three letters.
    for (const auto* const name : {"a\x1b[2J\xff", "plain", "\u1112\u1161\u11ab", "주문/42"}) {
        client.latch(name, 2).count_down();
    }
    EXPECT_EQ(run("LC_ALL=C latchkey ls").output,
              "NAME            KIND   WAITERS  STATE\n"
              "\"a\\x1b[2J\\xff\"  latch  0        1 of 2 counted down\n"
              "plain           latch  0        1 of 2 counted down\n"
              "\u1112\u1161\u11ab              latch  0        1 of 2 counted down\n"
              "주문/42         latch  0        1 of 2 counted down\n");
    EXPECT_EQ(run("latchkey ls 'a*' --json").output,
              "[\n"
              R"({"name":"a\u001b[2J\ufffd","name_hex":"611b5b324aff","kind":"latch",)"
              R"("state":"counting","holders":[],"waiters":[],"counted":1,"count":2,"ids":[]})"
              "\n]\n");
    EXPECT_EQ(run("latchkey ls none --json").output, "[]\n");
}

TEST_F(CliOperator, ShowNamesTheHolderAndItsLabelAndUnlockEndsItsCommand) {
    Process holder{script("LATCHKEY_LABEL='nightly sync' exec latchkey lock x -- "
                          "sh -c 'echo $LATCHKEY_TOKEN; exec sleep 60'")};
    const std::string token = holder.read_line().value();
    const std::string shown = run("latchkey show x").output;
    EXPECT_TRUE(mentions(shown, "(nightly sync), pid " + std::to_string(holder.pid()) + ", for "));
    EXPECT_TRUE(mentions(shown, token + "\n"));
    EXPECT_TRUE(mentions(run("latchkey show x --json").output, R"("token":)" + token));

    EXPECT_TRUE(fails("latchkey rm x", 1, "mutex \"x\" is in use (held by"));
    EXPECT_TRUE(fails("latchkey unlock x", 64, "--force"));
    EXPECT_TRUE(fails("latchkey unlock x --force", 0, "was forced"));
    EXPECT_EQ(holder.wait(), 75);
    EXPECT_TRUE(fails("latchkey unlock x --force", 0, "has no holder"));
    EXPECT_TRUE(fails("latchkey unlock user:1@host --force", 0, "user:1@host"));
    EXPECT_TRUE(fails("latchkey show x", 78, "no object \"x\""));
}

TEST_F(CliOperator, ShowsAJobsRunsAndALatchsIdsAndRmRemovesTheLatch) {
    Scheduler jobs{client};
    jobs.add("sync", Cron{"30 1 29 2 *", "Asia/Seoul"}, [] {});
    jobs.trigger("sync");
    ASSERT_TRUE(eventually([&] { return !jobs.history("sync").empty(); }));
    EXPECT_TRUE(mentions(run("latchkey show sync").output, "attempt 1 succeeded after"));
    EXPECT_TRUE(mentions(run("latchkey show sync").output, "-02-29T01:30:00+09:00 (in "));
    EXPECT_TRUE(mentions(run("latchkey show sync --json").output, R"(T01:30:00+09:00"})"));

    client.latch("import", 3).count_down_once("shard\n2");
    EXPECT_TRUE(mentions(run("latchkey show import").output, "(1)\n\"shard\\n2\"\n"));
    EXPECT_TRUE(fails("latchkey unlock import --force", 78, "cancel it"));
    EXPECT_EQ(status_of("latchkey rm import && latchkey rm import --if-exists"), 0);
    EXPECT_TRUE(fails("latchkey rm import", 78, "no object"));
}

TEST_F(CliOperator, ShowsAndUnlocksARedissonLockOnlyWhenAsked) {
    const auto lease = client.redisson().lock("x").acquire();
    EXPECT_EQ(status_of("latchkey show x"), 78);
    EXPECT_TRUE(mentions(run("latchkey show x --redisson --json").output, R"("pid":)" + pid));
    EXPECT_TRUE(fails("latchkey unlock x --redisson --force", 0, "is free"));
    EXPECT_FALSE(client.redisson().lock("x").is_locked());
}

TEST_F(CliOperator, TopPrintsItsRankingOnceInAPipe) {
    client.latch("a quiet one", 1).create();
    const auto waiter = start_wait(client.latch("busy", 1));
    ASSERT_TRUE(eventually([&] { return client.describe("busy").has_value(); }));
    EXPECT_EQ(run("latchkey top").output, "2 objects, 0 holders, 1 waiter\n"
                                          "WAITERS  NAME         KIND   STATE\n"
                                          "      1  busy         latch  0 of 1 counted down\n"
                                          "      0  a quiet one  latch  0 of 1 counted down\n");
}

TEST_F(CliOperator, TopFollowsChangesResizingAndAFailureAndRestoresTheTerminal) {
    client.latch("아주-긴-한국어-이름입니다", 2).create();
    Process terminal{on_a_terminal("tty >tty; stty cols 100 rows 9; stty -g >modes; "
                                   "latchkey top -d 100ms && stty -g | cmp - modes")};
    ASSERT_TRUE(comes_to_show(terminal, "이름입니다  latch  0 of 2 counted down"));
    EXPECT_TRUE(mentions(terminal.output(), "\x1b[7mWAITERS"));
    client.latch("아주-긴-한국어-이름입니다").count_down();
    EXPECT_TRUE(comes_to_show(terminal, "1 of 2 counted down"));
    ASSERT_EQ(status_of("stty -F $(<tty) cols 20"), 0);
    EXPECT_TRUE(comes_to_show(terminal, "      0  아주-긴-한…\x1b"));
    redis_command(server.port(), {"ACL", "SETUSER", "default", "-scan"});
    EXPECT_TRUE(comes_to_show(terminal, "Out of date"));
    terminal.write("q");
    EXPECT_EQ(terminal.wait(), 0);
    EXPECT_TRUE(terminal.output().ends_with("\x1b[?25h\x1b[?1049l"));
}

TEST_F(CliOperator, TopHasNoColourWhenAskedAndEndsOnCtrlC) {
    Process terminal{on_a_terminal("NO_COLOR=1 exec latchkey top")};
    ASSERT_TRUE(comes_to_show(terminal, "WAITERS"));
    terminal.write("\x03");
    EXPECT_EQ(terminal.wait(), 130);
    EXPECT_FALSE(contains(terminal.output(), "\x1b[7m"));
    EXPECT_TRUE(terminal.output().ends_with("\x1b[?1049l"));
}

TEST_F(CliOperator, DoctorsStatusTellsWarningsFromRefusalsAndSilence) {
    EXPECT_TRUE(mentions(run("latchkey doctor").output, "Fix: Set appendonly to yes."));
    EXPECT_EQ(status_of("latchkey doctor"), 0);
    EXPECT_EQ(status_of("latchkey doctor --strict"), 1);
    const auto refused =
        run("latchkey doctor --json --url \"$LATCHKEY_URL&user=x&password=s3cret\"");
    EXPECT_EQ(refused.status, 78);
    EXPECT_TRUE(refused.output.starts_with(R"({"health":"problem","findings":[{"server":)"));
    EXPECT_FALSE(contains(refused.output + refused.errors, "s3cret"));
    server.stop();
    EXPECT_EQ(status_of("latchkey doctor"), 69);
}

} // namespace
} // namespace latchkey::test
