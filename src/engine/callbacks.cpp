#include "engine/callbacks.hpp"

#include "engine/thread.hpp"

#include <system_error>
#include <utility>

namespace latchkey::engine {

void Callbacks::Queue::add_thread(bool stays) {
    start_thread("latchkey-notify", [self = shared_from_this(), stays] {
        self->work(stays);
    }).detach();
    --room_for_threads;
    ++free_threads;
}

void Callbacks::Queue::keep_a_thread_free() {
    if (free_threads > 0 || room_for_threads == 0 || tasks.empty()) {
        return;
    }
    try {
        add_thread(false);
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch)
        // The process may have no more threads; the next one to finish or start takes the task.
    }
}

void Callbacks::Queue::work(bool stays) {
    std::unique_lock lock{mutex};
    while (true) {
        changed.wait(lock, [&] { return !tasks.empty() || !stays || closed; });
        if (tasks.empty()) {
            break;
        }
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
    ++room_for_threads;
}

Callbacks::Callbacks(std::size_t most_threads) {
    queue_->room_for_threads = most_threads;
}

Callbacks::~Callbacks() {
    const std::scoped_lock lock{queue_->mutex};
    queue_->closed = true;
    queue_->changed.notify_all();
}

void Callbacks::keep_a_thread() {
    const std::scoped_lock lock{queue_->mutex};
    queue_->add_thread(true);
}

void Callbacks::post(std::function<void()> task) {
    const std::scoped_lock lock{queue_->mutex};
    queue_->tasks.push_back(std::move(task));
    queue_->changed.notify_one();
    queue_->keep_a_thread_free();
}

} // namespace latchkey::engine
