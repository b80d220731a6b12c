#pragma once

#include "support/eventually.hpp"
#include "testing/child.hpp"
#include "testing/posix.hpp"

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::test {

struct ProcessOptions {
    /// `NAME=value` adds to this process's environment, and a bare `NAME` removes from it.
    std::vector<std::string> environment{};

    /// False lets its standard error through to the test's, where sanitizer reports are seen.
    bool capture_errors = true;
};

/// A program that a test talks to. It is killed by the destructor, or when the test dies.
class Process {
public:
    explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});

    [[nodiscard]] pid_t pid() const noexcept { return child_->pid(); }

    void write(std::string_view text) const;
    void close_input() const;

    /// The next line of its output, without the newline. Empty on timeout or at the end.
    [[nodiscard]] std::optional<std::string> read_line(std::chrono::nanoseconds timeout = patience);

    /// What it has written so far, less the lines that `read_line` took.
    [[nodiscard]] const std::string& output();
    [[nodiscard]] const std::string& errors();

    /// For `SIGSTOP`, returns when it has stopped.
    void signal(int number) { child_->signal(number); }

    [[nodiscard]] bool running() { return !child_->status(); }

    /// The exit status, or 128 plus the signal that ended it. Empty on timeout.
    std::optional<int> wait(std::chrono::nanoseconds timeout = patience);

private:
    struct Capture {
        testing::Descriptor pipe;
        std::string text;

        /// Returns the end that the program writes to.
        testing::Descriptor open();
        void drain();
    };

    testing::Descriptor input_;
    Capture output_;
    Capture errors_;
    std::optional<testing::Child> child_;
};

} // namespace latchkey::test
