#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <print>
#include <system_error>

/// Runs a function in a process of its own, which stands in for another machine. The process never
/// outlives this object or the thread that made it.
class Process {
public:
    /// What `body` returns is the exit status. If it throws, that is `crashed`.
    explicit Process(const std::function<int()>& body) {
        const pid_t parent = getpid();
        std::fflush(nullptr); // or the child would print the parent's pending output again
        pid_ = fork();
        if (pid_ < 0) {
            throw std::system_error{errno, std::generic_category(), "fork"};
        }
        if (pid_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            const int status = getppid() == parent ? run(body) : crashed;
            std::fflush(nullptr);
            _exit(status);
        }
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { kill(); }

    static constexpr int crashed = 255;

    /// Waits for the end, and gives the exit status.
    int join() {
        reap(0);
        return status_;
    }

    [[nodiscard]] bool running() { return !reap(WNOHANG); }

    /// Ends it as a power cut would.
    void kill() {
        if (running()) {
            ::kill(pid_, SIGKILL);
            join();
        }
    }

private:
    static int run(const std::function<int()>& body) {
        try {
            return body();
        } catch (const std::exception& error) {
            std::println(stderr, "{}: {}", program_invocation_short_name, error.what());
            return crashed;
        }
    }

    bool reap(int options) {
        int status = 0;
        if (!ended_ && waitpid(pid_, &status, options) == pid_) {
            ended_ = true;
            status_ = WIFEXITED(status) ? WEXITSTATUS(status) : crashed;
        }
        return ended_;
    }

    pid_t pid_ = 0;
    bool ended_ = false;
    int status_ = crashed;
};
