#include "cli/terminal_fixture.hpp"

#include <fmt/format.h>

namespace latchkey::test {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

class CliProgress : public CliTerminal {
protected:
    void enter(const std::string& line) {
        enter_in_a_shell("export TERM=xterm NO_COLOR=1; stty cols 200; " + line);
    }
};

TEST_F(CliProgress, NamesTheHolderAndIsClearedBeforeTheCommandRuns) {
    Lease held = client.mutex("x").acquire();
    enter("NO_COLOR= latchkey lock x -- echo ran");
    ASSERT_TRUE(shows("\x1b[2mwaiting for lock \"x\": held by "));
    ASSERT_TRUE(shows(fmt::format(", pid {}, for ", ::getpid())));
    held.release();
    EXPECT_TRUE(shows(std::string{clear_line} + "ran"));
}

TEST_F(CliProgress, FollowsABarrierAndIsClearedBeforeItsResult) {
    enter("latchkey barrier wait x --parties 3");
    ASSERT_TRUE(shows("\rwaiting for barrier \"x\": 1 of 3 arrived"));
    const Process second{script("exec latchkey barrier wait x")};
    ASSERT_TRUE(shows("2 of 3 arrived"));
    client.barrier("x").arrive_and_wait();
    EXPECT_TRUE(shows(std::string{clear_line} + "0 2"));
    EXPECT_FALSE(contains(screen, "\x1b[2m"));
}

TEST_F(CliProgress, IsShownByEveryOtherWaitAndClearedOnCtrlC) {
    const Lease permit = client.semaphore("s", 1).acquire();
    const Leadership leadership = client.election("e").campaign("me");
    const Lease javas = client.redisson().lock("j").acquire();
    const std::vector<std::pair<std::string, std::string>> waits{
        {"semaphore run s --permits 1 -- true", R"(semaphore "s": 1 of 1 permits held)"},
        {"latch wait l --count 2", R"(latch "l": 0 of 2 counted down)"},
        {"elect e -- true", R"(election "e": led as "me")"},
        {"leader none -w 1h", R"(a leader of election "none")"},
        {"once o -- true", R"(once "o": being run by)"},
        {"lock j --redisson -- true", R"(lock "j")"}};
    enter("");
    client.call_once("o", [&] {
        for (const auto& [command, line] : waits) {
            ASSERT_TRUE(shows(prompt));
            type("latchkey " + command + "\n");
            ASSERT_TRUE(shows("waiting for " + line));
            type(ctrl_c);
            ASSERT_TRUE(shows(clear_line));
        }
    });
}

TEST_F(CliProgress, FitsANarrowTerminalAndIsClearedBeforeAnError) {
    enter("stty cols 24; latchkey latch wait 가나다라마바사 --count 2");
    ASSERT_TRUE(shows("\rwaiting: 0 of 2 coun…\x1b[K"));
    client.latch("가나다라마바사").cancel();
    EXPECT_TRUE(shows(std::string{clear_line} + "latchkey: latch"));
}

TEST_F(CliProgress, StaysAwayFromPipesFilesDumbTerminalsAndTheBackground) {
    const Lease held = client.mutex("x").acquire();
    enter("w='latchkey lock x -w 1.2s'; $w -- true & "
          "$w -- true 2>&1 | cat | $w -- true 2>log | TERM=dumb $w -- true | $w -q -- true; "
          "wait; cat log; echo over.");
    ASSERT_TRUE(shows("is busy"));
    ASSERT_TRUE(shows("over."));
    EXPECT_FALSE(contains(screen, "waiting") || contains(screen, "\x1b[K")) << screen;
}

} // namespace
} // namespace latchkey::test
