#pragma once

#include "cli/shell.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace latchkey::test {

inline constexpr std::string_view ctrl_c = "\x03";
inline constexpr std::string_view ctrl_z = "\x1a";
inline constexpr std::string_view prompt = "prompt> ";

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

} // namespace latchkey::test
