#pragma once

#include <chrono>
#include <cstdint>

namespace latchkey::cli {

/// Time since boot. It runs through suspend, as the server's clock does.
using Instant = std::chrono::nanoseconds;

[[nodiscard]] Instant now() noexcept;

/// Why a command was ended before it was done.
enum class Cutoff : std::uint8_t { none, lease_lost, time_limit, cancelled };

/// Decides when a command's processes get TERM and KILL. It does no I/O.
class Countdown {
public:
    Countdown(std::chrono::nanoseconds lease_length, std::chrono::nanoseconds time_limit,
              Instant start) noexcept;

    /// Has no effect once the command has been told that the lease is lost.
    void lease_lasts_until(Instant deadline) noexcept;
    void lease_lost(Instant time) noexcept;

    void cancel(Instant time) noexcept;

    /// What the command left running is ended too, but that does not count as a cutoff.
    void command_exited(Instant time) noexcept;

    /// The signal that is due by `time`: 0, SIGTERM or SIGKILL. It never steps back.
    int advance(Instant time) noexcept;

    /// When `advance` gives its next signal, unless there is news before.
    [[nodiscard]] Instant next_step() const noexcept;

    [[nodiscard]] Cutoff cutoff() const noexcept { return cutoff_; }

private:
    struct Steps {
        Instant terminate = Instant::max();
        Instant kill = Instant::max();
    };

    [[nodiscard]] std::chrono::nanoseconds notice() const noexcept;
    [[nodiscard]] Steps earliest() const noexcept;

    std::chrono::nanoseconds lease_length_;
    Steps lease_;
    Steps limit_;
    /// For a command that was cancelled, or for what it left running.
    Steps wind_down_;
    bool exited_ = false;
    int due_ = 0;
    Cutoff cutoff_ = Cutoff::none;
};

} // namespace latchkey::cli
