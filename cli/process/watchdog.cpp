#include "process/watchdog.hpp"

#include "process/descendants.hpp"
#include "process/signals.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace latchkey::cli {
namespace {

sigset_t all_signals() {
    sigset_t set{};
    ::sigfillset(&set);
    return set;
}

/// Has the kernel kill the caller's process group when the last holder of this pipe is gone: the
/// end that closes first raises "I/O is possible" on the other, and we choose the signal.
void kill_own_group_on_close(const std::array<int, 2>& pipe) {
    for (const int end : pipe) {
        ::fcntl(end, F_SETOWN, -::getpgrp());
        ::fcntl(end, F_SETSIG, SIGKILL);
        ::fcntl(end, F_SETFL, O_ASYNC);
    }
}

} // namespace

Watchdog::Watchdog(PreparedProgram& program, const Channel& channel, Countdown countdown,
                   std::optional<JobControl> job) noexcept
    : program_{&program}, channel_{&channel}, countdown_{countdown}, job_{job},
      wrapper_group_{::getpgrp()} {}

pid_t Watchdog::spawn(Channel& wrappers_end) {
    const sigset_t all = all_signals();
    sigset_t before{};
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t watchdog = ::fork();
    if (watchdog == 0) {
        wrappers_end.close();
        run();
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return checked(watchdog, "fork");
}

void Watchdog::run() noexcept {
    bool failed = !set_up();
    while (!failed && !may_start_ && !wrapper_died_ && countdown_.advance(now()) == 0) {
        wait_for_news();
    }
    if (!failed && !wrapper_died_ && countdown_.advance(now()) == 0) {
        failed = !start_command();
    }
    if (failed) {
        channel_->send(message::NotStarted{errno});
    } else if (command_ != 0) {
        watch_command();
    }
    channel_->send(message::Finished{.wait_status = wait_status_.value_or(0),
                                     .cutoff = countdown_.cutoff(),
                                     .had_terminal = had_terminal_});
    ::_exit(EXIT_SUCCESS);
}

bool Watchdog::set_up() noexcept {
    program_->arrange_descriptors();
    ::prctl(PR_SET_NAME, "lk-watchdog"); // out of the way of `pkill latchkey`
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    const sigset_t all = all_signals();
    signals_ = Descriptor{::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)};

    // With SIGCONT as its alarm, even a watchdog that was stopped keeps the deadline.
    sigevent alarm{};
    alarm.sigev_notify = SIGEV_SIGNAL;
    alarm.sigev_signo = SIGCONT;
    return signals_.get() >= 0 && ::setpgid(0, 0) == 0 && ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
           ::timer_create(CLOCK_BOOTTIME, &alarm, &timer_) == 0;
}

bool Watchdog::start_command() noexcept {
    std::array<int, 2> lifeline{}; // stays open here until we exit, or are killed
    if (::pipe2(lifeline.data(), O_CLOEXEC) < 0) {
        return false;
    }
    const pid_t child = ::_Fork(); // the library's fork handlers must not run on closed descriptors
    if (child < 0) {
        return false;
    }
    // Both sides do this, so that it is done whichever runs first.
    command_ = child == 0 ? ::getpid() : child;
    ::setpgid(command_, command_);
    if (job_) {
        job_->adopt(command_);
    }
    if (child == 0) {
        kill_own_group_on_close(lifeline);
        channel_->send(message::Started{command_});
        if (job_) {
            job_->offer_terminal();
        }
        channel_->send(message::NotStarted{program_->execute()});
        ::_exit(EXIT_FAILURE);
    }
    return true;
}

void Watchdog::watch_command() noexcept {
    Descendants descendants{command_, wrapper_group_};
    for (int due = 0; due == 0 || descendants.end_with(due);) {
        wait_for_news();
        due = wrapper_died_ ? SIGKILL : countdown_.advance(now());
    }
    if (job_) {
        job_->finish();
    }
}

void Watchdog::wait_for_news() noexcept {
    const Instant step = wrapper_died_ ? Instant::max() : countdown_.next_step();
    const auto seconds = std::chrono::floor<std::chrono::seconds>(step);
    const itimerspec alarm{
        .it_interval = {},
        .it_value = {.tv_sec = seconds.count(), .tv_nsec = (step - seconds).count()}};
    ::timer_settime(timer_, TIMER_ABSTIME, &alarm, nullptr);

    std::array<pollfd, 2> watched{
        {{.fd = signals_.get(), .events = POLLIN, .revents = 0},
         {.fd = wrapper_died_ ? -1 : channel_->descriptor(), .events = POLLIN, .revents = 0}}};
    ::poll(watched.data(), watched.size(), -1);

    // A command that signals its parent means the wrapper, which would forward it.
    while (const auto taken = next_signal(signals_.get())) {
        const auto signal = static_cast<int>(taken->ssi_signo);
        if (signal != SIGCHLD && signal != SIGCONT) {
            forward(signal);
        }
    }
    read_messages();
    reap();
}

void Watchdog::read_messages() noexcept {
    while (!wrapper_died_) {
        const auto news = channel_->receive();
        if (!news) {
            return;
        }
        if (std::holds_alternative<message::Start>(*news)) {
            may_start_ = true;
            return; // a signal behind this message needs a command to go to
        }
        if (const auto* const lease = std::get_if<message::LeaseLasts>(&*news)) {
            countdown_.lease_lasts_until(lease->until);
        } else if (std::holds_alternative<message::LeaseLost>(*news)) {
            countdown_.lease_lost(now());
        } else if (std::holds_alternative<message::Cancel>(*news)) {
            countdown_.cancel(now());
        } else if (const auto* const request = std::get_if<message::Forward>(&*news)) {
            forward(request->signal);
        } else {
            wrapper_died_ = true;
        }
    }
}

void Watchdog::reap() noexcept {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
        if (child != command_) {
            continue;
        }
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            wait_status_ = status;
            had_terminal_ = job_ && job_->command_has_terminal();
            countdown_.command_exited(now());
        } else if (job_ && WIFCONTINUED(status)) {
            job_->command_continued();
        } else if (job_ && !wrapper_died_) {
            job_->command_stopped(WSTOPSIG(status));
        }
    }
}

void Watchdog::forward(int signal) noexcept {
    if (job_ && command_ != 0 && !wait_status_) {
        job_->forward(signal);
    }
}

} // namespace latchkey::cli
