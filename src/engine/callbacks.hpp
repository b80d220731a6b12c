#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace latchkey::engine {

/// Runs users' code away from the loop. Threads exist only while there is work, and there can be a
/// few, so that one slow callback does not keep another lease's holder from learning of its loss.
class Callbacks {
public:
    void post(std::function<void()> task);

private:
    /// Shared with the threads, as a task may destroy the client.
    struct Queue {
        std::mutex mutex;
        std::deque<std::function<void()>> tasks;
        int threads = 0;

        std::function<void()> next_or_retire();
    };

    std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

} // namespace latchkey::engine
