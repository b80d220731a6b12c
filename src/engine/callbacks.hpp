#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace latchkey::engine {

/// Runs users' code away from the loop. Threads exist only while there is work, and no task waits
/// behind one that is running, so a slow callback keeps no other holder from learning of its loss.
class Callbacks {
public:
    void post(std::function<void()> task);

private:
    /// Shared with the threads, as a task may destroy the client.
    struct Queue : std::enable_shared_from_this<Queue> {
        std::mutex mutex;
        std::deque<std::function<void()>> tasks;
        std::size_t free_threads = 0;

        void keep_a_thread_free();
        void work();
    };

    std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

} // namespace latchkey::engine
