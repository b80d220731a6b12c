#pragma once

#include <csignal>
#include <cstddef>
#include <functional>
#include <memory>

namespace latchkey::jobs {

/// Threads for users' code, which exist only while there is work. Up to the limit, no task waits
/// for another. Each thread starts the next, so a burst costs the caller of `post` one start.
class Crew {
public:
    /// Tasks get this thread's signal mask, which any program that they start inherits.
    explicit Crew(std::size_t max_threads);

    /// If the system refuses a thread, the task waits for one of the crew, or for the next `post`.
    void post(std::function<void()> task);

    [[nodiscard]] std::size_t backlog() const;
    [[nodiscard]] bool includes_this_thread() const;

    /// Returns when all tasks have run and been destroyed.
    void wait() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace latchkey::jobs
