#include "testing/child.hpp"

#include "testing/posix.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

namespace latchkey::testing {
namespace {

/// Runs between `fork` and `exec`, so it must not allocate or lock.
[[noreturn]] void become(char* const* command, Child::Streams streams, Child::Orphaned orphaned,
                         pid_t parent) {
    if (orphaned == Child::Orphaned::dies) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (::getppid() != parent) {
            ::_exit(Child::not_runnable);
        }
    }
    ::setsid();
    ::dup2(streams.input, STDIN_FILENO);
    ::dup2(streams.output, STDOUT_FILENO);
    ::dup2(streams.errors, STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    for (int number = 1; number < SIGSYS; ++number) {
        std::signal(number, SIG_DFL);
    }
    sigset_t none;
    ::sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    ::execvp(command[0], command);
    ::_exit(Child::not_runnable);
}

/// Waits for the child to end, or for `other_events`, and leaves it to be reaped.
void await(pid_t pid, int other_events = 0) {
    siginfo_t event{};
    uninterrupted([&] {
        return ::waitid(P_PID, static_cast<id_t>(pid), &event, WEXITED | WNOWAIT | other_events);
    });
}

} // namespace

Child::Child(std::vector<std::string> command, Streams streams, Orphaned orphaned) {
    const auto arguments = exec_array(command);
    std::promise<pid_t> promise;
    auto forked = promise.get_future();
    parent_ = std::jthread{[&, started = std::move(promise)]() mutable {
        sigset_t all;
        ::sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, nullptr); // the program's signals are not ours to take
        const pid_t parent = ::getpid();
        const pid_t pid = ::fork();
        if (pid == 0) {
            become(arguments.data(), streams, orphaned, parent);
        }
        started.set_value(pid < 0 ? -errno : pid);
        if (pid > 0) {
            await(pid);
        }
    }};
    pid_ = forked.get();
    if (pid_ < 0) {
        errno = -pid_;
        checked(pid_, "start a process");
    }
}

Child::~Child() {
    signal(SIGKILL);
    wait();
}

void Child::signal(int number) {
    if (status()) {
        return;
    }
    ::kill(pid_, number);
    if (number == SIGSTOP) {
        await(pid_, WSTOPPED);
    }
}

std::optional<int> Child::status() {
    reap(WNOHANG);
    return status_;
}

void Child::wait() {
    reap(0);
}

void Child::reap(int flags) {
    int raw = 0;
    if (!status_ && uninterrupted([&] { return ::waitpid(pid_, &raw, flags); }) != 0) {
        status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    }
}

} // namespace latchkey::testing
