#pragma once

#include "process/channel.hpp"
#include "process/terminal.hpp"

#include <sys/types.h>

namespace latchkey::cli {

/// Makes the wrapper's process group and the command's behave as the one job that the shell takes
/// them for: they stop and continue together, and the terminal is with whichever needs it. Made in
/// the wrapper, and used in the watchdog.
class JobControl {
public:
    /// `channel` is the watchdog's end.
    JobControl(const Channel& channel, const Terminal& terminal) noexcept;

    void adopt(pid_t command) noexcept { command_ = command; }

    /// The command's own process calls this before `exec`, so it never runs without its terminal.
    void offer_terminal() const noexcept;

    void forward(int signal) noexcept;
    void command_stopped(int signal) noexcept;
    void command_continued() noexcept;

    [[nodiscard]] bool command_has_terminal() const noexcept {
        return terminal_->is_with(command_);
    }

    /// Returns the terminal, and wakes the wrapper if it stopped for the command's sake.
    void finish() noexcept;

private:
    void resume_command() const noexcept;
    [[nodiscard]] bool in_foreground() const noexcept;

    const Channel* channel_;
    const Terminal* terminal_;
    pid_t wrapper_;
    pid_t wrapper_group_;
    pid_t command_ = 0;
    bool command_wants_terminal_;
    /// The stop signal that we passed on and the command has not yet acted on, or 0.
    int forwarded_stop_ = 0;
    /// Whom we stopped along with the command, as `kill` names them; 0 for nobody.
    pid_t stopped_along_ = 0;
};

} // namespace latchkey::cli
