#pragma once

#include <sys/types.h>

namespace latchkey::cli {

/// The processes that a command has started, as seen by a subreaper above it: its own group, and
/// then any other group that they have formed in this session, as `timeout` and a nested `latchkey`
/// do. A process that starts a session of its own is a daemon, and is let go.
class Descendants {
public:
    Descendants(pid_t command_group, pid_t wrapper_group) noexcept
        : group_{command_group}, wrapper_group_{wrapper_group} {}

    /// Sends SIGTERM or SIGKILL to those that have not had it: TERM to one group after the other,
    /// and KILL to all at once. Call it again whenever a child has been reaped. False once none is
    /// left.
    bool end_with(int signal) noexcept;

private:
    void kill_all_groups() const noexcept;
    /// 0 for a process that is to be spared.
    [[nodiscard]] pid_t group_to_end(pid_t process) const noexcept;
    [[nodiscard]] pid_t next_group() const noexcept;

    pid_t group_;
    pid_t wrapper_group_;
    int sent_ = 0;
};

} // namespace latchkey::cli
