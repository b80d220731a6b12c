#pragma once

#include "process/channel.hpp"
#include "process/countdown.hpp"
#include "process/job_control.hpp"
#include "process/program.hpp"

#include <sys/types.h>

#include <ctime>
#include <optional>

namespace latchkey::cli {

/// A process between the wrapper and the command, which ends the command in time whatever happens
/// to the wrapper. It starts the command, so that never runs unwatched. It has a process group of
/// its own, so what is sent to the wrapper's or the command's misses it. It exits once every
/// process of the command is gone.
///
/// It is a fork of a process with threads, so nothing that it calls may lock or throw. `fork`
/// leaves the allocator usable, but no step may depend on getting memory.
class Watchdog {
public:
    /// `channel` is the watchdog's end. Without `job`, no signal or stop is passed on.
    Watchdog(PreparedProgram& program, const Channel& channel, Countdown countdown,
             std::optional<JobControl> job) noexcept;

    /// Forks, and returns the new process's id. The command starts on `message::Start`.
    pid_t spawn(Channel& wrappers_end);

private:
    [[noreturn]] void run() noexcept;
    [[nodiscard]] bool set_up() noexcept;
    [[nodiscard]] bool start_command() noexcept;
    void watch_command() noexcept;
    void wait_for_news() noexcept;
    void read_messages() noexcept;
    void reap() noexcept;
    void forward(int signal) noexcept;

    PreparedProgram* program_;
    const Channel* channel_;
    Countdown countdown_;
    std::optional<JobControl> job_;
    pid_t wrapper_group_;

    Descriptor signals_;
    timer_t timer_{};
    pid_t command_ = 0;
    bool may_start_ = false;
    bool wrapper_died_ = false;
    std::optional<int> wait_status_;
    bool had_terminal_ = false;
};

} // namespace latchkey::cli
