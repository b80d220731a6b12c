#include "process/job_control.hpp"

#include <csignal>
#include <utility>

namespace latchkey::cli {
namespace {

/// The kernel sends these to a whole group when a member uses a terminal that the group lacks.
bool asks_for_terminal(int signal) {
    return signal == SIGTTIN || signal == SIGTTOU;
}

/// Terminals and shells send these to whole jobs. The others mean something to one program, and
/// would kill its children.
bool is_meant_for_a_job(int signal) {
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM ||
           signal == SIGWINCH;
}

} // namespace

JobControl::JobControl(const Channel& channel, const Terminal& terminal) noexcept
    : channel_{&channel}, terminal_{&terminal}, wrapper_{::getpid()}, wrapper_group_{::getpgrp()},
      command_wants_terminal_{Terminal::is_ours_alone()} {}

void JobControl::offer_terminal() const noexcept {
    if (command_wants_terminal_) {
        terminal_->lend_to(command_);
    }
}

void JobControl::forward(int signal) noexcept {
    if (signal == SIGCONT) {
        forwarded_stop_ = 0;
        resume_command();
        command_continued();
    } else if (asks_for_terminal(signal) && in_foreground()) {
        // A neighbour in the pipeline, such as a pager, needs it now.
        command_wants_terminal_ = false;
        terminal_->take_back_from(command_);
        ::killpg(wrapper_group_, SIGCONT);
    } else if (signal == SIGTSTP || asks_for_terminal(signal)) {
        forwarded_stop_ = signal;
        ::killpg(command_, signal);
    } else {
        ::kill(is_meant_for_a_job(signal) ? -command_ : command_, signal);
    }
}

void JobControl::command_stopped(int signal) noexcept {
    const int forwarded = std::exchange(forwarded_stop_, 0);
    const bool needs_terminal = asks_for_terminal(signal) && signal != forwarded;
    if (needs_terminal) {
        command_wants_terminal_ = true;
        if (in_foreground()) {
            resume_command();
            return;
        }
    }
    const bool whole_job = needs_terminal || (forwarded == 0 && command_has_terminal());
    terminal_->take_back_from(command_);
    stopped_along_ = whole_job ? -wrapper_group_ : wrapper_;
    if (signal == SIGSTOP) {
        ::kill(stopped_along_, SIGSTOP);
    } else {
        channel_->send(message::Stopped{.signal = signal, .whole_job = whole_job});
    }
}

void JobControl::command_continued() noexcept {
    // A wrapper that has died is no longer our parent, and its id may be someone else's.
    if (const pid_t stopped = std::exchange(stopped_along_, 0);
        stopped != 0 && ::getppid() == wrapper_) {
        channel_->send(message::Continued{});
        ::kill(stopped, SIGCONT);
    }
}

void JobControl::finish() noexcept {
    if (command_wants_terminal_) {
        terminal_->take_back_from(command_);
    }
    command_continued();
}

void JobControl::resume_command() const noexcept {
    offer_terminal();
    ::killpg(command_, SIGCONT);
}

bool JobControl::in_foreground() const noexcept {
    return command_has_terminal() || terminal_->is_with(wrapper_group_);
}

} // namespace latchkey::cli
