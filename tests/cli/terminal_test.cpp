#include "cli/shell.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace latchkey::test {
namespace {

constexpr std::string_view ctrl_c = "\x03";
constexpr std::string_view ctrl_z = "\x1a";
constexpr std::string_view prompt = "prompt> ";

/// A pseudo-terminal. Its scripts have `./ask`, which says where it stands and then reads a line.
class CliTerminal : public Shell {
protected:
    void SetUp() override {
        ASSERT_EQ(status_of(R"(cat >ask <<'END'
#!/bin/sh
read -r _ _ _ _ group _ _ foreground _ </proc/$$/stat
[ $group = $foreground ] && echo in the foreground >&2 || echo in the background >&2
read -r line </dev/tty
echo "got $line" >&2
END
chmod +x ask)"),
                  0);
    }

    /// Makes `command` the terminal's session leader.
    void open(const std::string& command) {
        std::array<char, 64> name{};
        ASSERT_EQ(::unlockpt(master_.get()), 0);
        ASSERT_EQ(::ptsname_r(master_.get(), name.data(), name.size()), 0);
        leader.emplace(script("exec <>" + std::string{name.data()} +
                              " >&0 2>&0; stty -echo; exec " + command));
    }

    void enter_in_a_shell(const std::string& line) {
        open("env PS1='" + std::string{prompt} + "' HISTFILE= bash --norc --noediting -b -i");
        ASSERT_TRUE(shows(prompt));
        type(line + "\n");
    }

    void type(std::string_view keys) const {
        ASSERT_EQ(::write(master_.get(), keys.data(), keys.size()), std::ssize(keys));
    }

    /// Waits for `text` to appear after what the last call found.
    [[nodiscard]] ::testing::AssertionResult shows(std::string_view text) {
        const bool found = eventually([&] {
            std::array<char, 4096> buffer{};
            const auto size = ::read(master_.get(), buffer.data(), buffer.size());
            screen.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
            return screen.find(text, seen_) != std::string::npos;
        });
        seen_ = found ? screen.find(text, seen_) + text.size() : seen_;
        return ::testing::AssertionResult{found} << "the screen shows:\n" << screen;
    }

    [[nodiscard]] ::testing::AssertionResult answers(const std::string& line) {
        type(line + "\n");
        return shows("got " + line);
    }

    [[nodiscard]] ::testing::AssertionResult last_status_is(int status) {
        if (auto prompted = shows(prompt); !prompted) {
            return prompted;
        }
        type("echo status $?.\n");
        return shows("status " + std::to_string(status) + ".");
    }

    [[nodiscard]] ::testing::AssertionResult survives_ctrl_z_and_fg() {
        type(ctrl_z);
        if (auto stopped = last_status_is(128 + SIGTSTP); !stopped) {
            return stopped;
        }
        type("fg\n");
        return answers("again");
    }

    std::string screen;
    std::optional<Process> leader;

private:
    testing::Descriptor master_{::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
    std::size_t seen_ = 0;
};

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
