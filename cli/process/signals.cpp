#include "process/signals.hpp"

#include "process/inheritance.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>

namespace latchkey::cli {
namespace {

/// All but those that report a fault of this process, or news of its own children.
sigset_t caught_signals() {
    sigset_t set{};
    ::sigfillset(&set);
    for (const int own : {SIGABRT, SIGBUS, SIGCHLD, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
        ::sigdelset(&set, own);
    }
    return set;
}

bool would_have_no_effect(int signal) {
    return signal == SIGCONT || signal == SIGURG || signal == SIGWINCH ||
           ::sigismember(&inheritance().ignored_signals, signal) == 1 ||
           ::sigismember(&inheritance().blocked_signals, signal) == 1;
}

/// Lets a pending signal have its default effect.
void admit(int signal) {
    sigset_t set{};
    ::sigemptyset(&set);
    ::sigaddset(&set, signal);
    ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
    ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

} // namespace

std::optional<signalfd_siginfo> next_signal(int descriptor) noexcept {
    signalfd_siginfo signal{};
    if (::read(descriptor, &signal, sizeof signal) <= 0) {
        return std::nullopt;
    }
    return signal;
}

Signals::Signals() : closing_{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")} {
    const sigset_t caught = caught_signals();
    ::pthread_sigmask(SIG_BLOCK, &caught, nullptr);
    pending_ = Descriptor{checked(::signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd")};
    listener_ = std::thread{&Signals::listen, this};
}

Signals::~Signals() {
    ::eventfd_write(closing_.get(), 1);
    listener_.join();
}

std::optional<signalfd_siginfo> Signals::take() {
    const auto signal = next_signal(pending_.get());
    if (signal && signal->ssi_signo == SIGINT) {
        interrupt_ = signal->ssi_code == SI_KERNEL ? Interrupt::typed_at_us : Interrupt::sent;
    }
    return signal;
}

void Signals::listen() {
    std::array<pollfd, 2> watched{{{.fd = pending_.get(), .events = POLLIN, .revents = 0},
                                   {.fd = closing_.get(), .events = POLLIN, .revents = 0}}};
    while (watched[1].revents == 0) {
        ::poll(watched.data(), watched.size(), -1);
        const std::scoped_lock reading{reader_};
        while (const auto taken = take()) {
            const auto signal = static_cast<int>(taken->ssi_signo);
            if (would_have_no_effect(signal)) {
                continue;
            }
            if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
                suspend(signal, false, [] { return false; });
            } else if (fatal_signal_ == 0) {
                fatal_signal_ = signal;
                stop_.request_stop();
            }
        }
    }
}

bool Signals::suspend(int signal, bool whole_job, const std::function<bool()>& overtaken) {
    // Raised before the check: from here on a SIGCONT discards it, so no wake-up is missed.
    static_cast<void>(::raise(signal));
    if (overtaken()) {
        static_cast<void>(::raise(SIGCONT));
        return true;
    }
    if (whole_job) {
        ::kill(0, signal);
    }
    admit(signal);
    sigset_t pending{};
    ::sigpending(&pending);
    return ::sigismember(&pending, SIGCONT) == 1;
}

void Signals::command_interrupted() noexcept {
    if (interrupt_ == Interrupt::none) {
        interrupt_ = Interrupt::typed_at_command;
    }
}

void Signals::pass_on_keyboard_interrupt(int exit_status) {
    const auto diverted = divert();
    const bool typed =
        interrupt_ == Interrupt::typed_at_us || interrupt_ == Interrupt::typed_at_command;
    const bool under_a_shell = ::getsid(0) != ::getpid();
    if (typed && under_a_shell && exit_status == status_for_signal(SIGINT)) {
        ::kill(interrupt_ == Interrupt::typed_at_command ? 0 : ::getpid(), SIGINT);
        admit(SIGINT);
    }
}

} // namespace latchkey::cli
