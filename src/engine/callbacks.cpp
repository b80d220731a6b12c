#include "engine/callbacks.hpp"

#include "engine/thread.hpp"

#include <system_error>
#include <utility>

namespace latchkey::engine {

void Callbacks::Queue::keep_a_thread_free() {
    if (free_threads > 0 || tasks.empty()) {
        return;
    }
    try {
        start_thread("latchkey-notify", [self = shared_from_this()] { self->work(); }).detach();
        ++free_threads;
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch)
        // The process may have no more threads; the next one to finish or start takes the task.
    }
}

void Callbacks::Queue::work() {
    std::unique_lock lock{mutex};
    while (!tasks.empty()) {
        auto task = std::move(tasks.front());
        tasks.pop_front();
        --free_threads;
        keep_a_thread_free();
        lock.unlock();
        std::exchange(task, nullptr)();
        lock.lock();
        ++free_threads;
    }
    --free_threads;
}

void Callbacks::post(std::function<void()> task) {
    const std::scoped_lock lock{queue_->mutex};
    queue_->tasks.push_back(std::move(task));
    queue_->keep_a_thread_free();
}

} // namespace latchkey::engine
