#pragma once

#include <sys/types.h>

#include <functional>

namespace latchkey::test {

/// Runs part of a test in a forked child, which then exits normally. The destructor kills it.
class Forked {
public:
    explicit Forked(const std::function<void()>& body);
    Forked(const Forked&) = delete;
    Forked& operator=(const Forked&) = delete;
    ~Forked();

    /// Waits for the child. True if it ended with no failed expectation.
    [[nodiscard]] bool passed();

private:
    pid_t pid_ = 0;
};

} // namespace latchkey::test
