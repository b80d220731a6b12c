#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace latchkey::testing {

/// A program in a session of its own, with default signal handling. The destructor kills it.
class Child {
public:
    /// The exit status of a program that could not be started, as in the shell.
    static constexpr int not_runnable = 127;

    /// What happens to it when this process ends without running the destructor.
    enum class Orphaned : std::uint8_t { dies, lives };

    /// Its standard streams. It inherits no other descriptor.
    struct Streams {
        int input;
        int output;
        int errors;
    };

    Child(std::vector<std::string> command, Streams streams, Orphaned orphaned = Orphaned::dies);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] pid_t pid() const noexcept { return pid_; }

    /// Does nothing once it has ended. For `SIGSTOP`, returns when it has stopped.
    void signal(int number);

    /// The exit status, or 128 plus the signal that ended it; empty while it runs.
    [[nodiscard]] std::optional<int> status();

    void wait();

private:
    void reap(int flags);

    pid_t pid_ = -1;
    std::optional<int> status_;
    /// Linux sends the parent-death signal when the forking *thread* ends, so that is a thread
    /// which lasts as long as the child.
    std::jthread parent_;
};

} // namespace latchkey::testing
