#pragma once

#include "process/countdown.hpp"
#include "process/program.hpp"
#include "process/signals.hpp"

#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/limits.hpp>

#include <stop_token>
#include <system_error>

namespace latchkey::cli {

struct Supervision {
    /// The command is gone before this lease ends. Null if a supervisor further out sees to that.
    const Lease* lease = nullptr;
    Duration lease_length = default_lease;

    /// The command is gone this long after its start.
    Duration time_limit = Duration::forever();

    /// Ends the command early: TERM at once, and KILL a sixth of a lease later, 10 s at most.
    std::stop_token stop{};

    /// If given, the command takes this process's place: it gets its signals and its terminal, and
    /// the two stop and continue together.
    Signals* signals = nullptr;
};

struct Outcome {
    /// As a shell gives it: the command's own, or 128 plus the signal that killed it.
    int status = 0;
    Cutoff cutoff = Cutoff::none;
    /// Why the command could not be started.
    std::error_code error{};
};

/// Runs a program in a process group of its own, and returns when it and all that it left running
/// are gone. Several threads may do so at once, if at most one gives `signals`. Throws `Stopped`
/// without running it if one of those signals has already asked us to end.
[[nodiscard]] Outcome supervise(const Program& program, const Supervision& supervision);

} // namespace latchkey::cli
