#pragma once

#include "process/descriptor.hpp"

#include <sys/signalfd.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

namespace latchkey::cli {

[[nodiscard]] constexpr int status_for_signal(int signal) {
    return 128 + signal;
}

/// Takes the next signal from a non-blocking signalfd; empty if there is none.
[[nodiscard]] std::optional<signalfd_siginfo> next_signal(int descriptor) noexcept;

/// Catches the signals of a program that waits and then runs a command in its own place. While it
/// waits, one that would have killed it stops `stop_token()`. While the command runs, they are the
/// command's. Make it before any thread, since threads inherit the blocking of these signals.
class Signals {
public:
    Signals();
    Signals(const Signals&) = delete;
    Signals& operator=(const Signals&) = delete;
    Signals(Signals&&) = delete;
    Signals& operator=(Signals&&) = delete;
    ~Signals();

    [[nodiscard]] std::stop_token stop_token() const noexcept { return stop_.get_token(); }

    /// The signal that stopped the token, or 0.
    [[nodiscard]] int fatal_signal() const noexcept { return fatal_signal_; }

    /// While the result lives, signals end no wait, and are left for the caller to `take`.
    [[nodiscard]] std::unique_lock<std::mutex> divert() { return std::unique_lock{reader_}; }
    [[nodiscard]] int descriptor() const noexcept { return pending_.get(); }
    [[nodiscard]] std::optional<signalfd_siginfo> take();

    /// Stops this process, or its whole group, as `signal` does by default, unless `overtaken` says
    /// that the reason has passed. False if the kernel refused, as no shell could continue it.
    static bool suspend(int signal, bool whole_job, const std::function<bool()>& overtaken);

    /// Notes that SIGINT killed the command while it had the terminal.
    void command_interrupted() noexcept;

    /// A shell abandons its script or loop on Ctrl-C only if it got the SIGINT too and its child
    /// died of it. If Ctrl-C is the reason for `exit_status`, this does both and does not return.
    void pass_on_keyboard_interrupt(int exit_status);

private:
    enum class Interrupt : std::uint8_t { none, sent, typed_at_us, typed_at_command };

    void listen();

    Descriptor pending_;
    Descriptor closing_;
    std::mutex reader_;
    std::stop_source stop_;
    std::atomic<int> fatal_signal_ = 0;
    std::atomic<Interrupt> interrupt_ = Interrupt::none;
    std::thread listener_;
};

} // namespace latchkey::cli
