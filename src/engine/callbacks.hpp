#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>

namespace latchkey::engine {

/// Runs users' code away from the loop, on threads that exist only while there is work. With no
/// limit on them no task waits behind one that is running, so a slow callback keeps no other holder
/// from learning of its loss.
class Callbacks {
public:
    explicit Callbacks(std::size_t most_threads = std::numeric_limits<std::size_t>::max());
    Callbacks(const Callbacks&) = delete;
    Callbacks& operator=(const Callbacks&) = delete;
    ~Callbacks();

    /// Starts a thread that stays for as long as this object. Throws `std::system_error`.
    void keep_a_thread();
    void post(std::function<void()> task);

private:
    /// Shared with the threads, as a task may destroy the client.
    struct Queue : std::enable_shared_from_this<Queue> {
        std::mutex mutex;
        std::condition_variable changed;
        std::deque<std::function<void()>> tasks;
        std::size_t room_for_threads = 0;
        std::size_t free_threads = 0;
        bool closed = false;

        void add_thread(bool stays);
        void keep_a_thread_free();
        void work(bool stays);
    };

    std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

} // namespace latchkey::engine
