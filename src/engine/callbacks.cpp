#include "engine/callbacks.hpp"

#include "engine/thread.hpp"

#include <system_error>
#include <utility>

namespace latchkey::engine {
namespace {

thread_local const void* current_queue = nullptr;

} // namespace

void Callbacks::Queue::post(std::function<void()> task) {
    std::unique_lock lock{mutex};
    tasks.push_back(std::move(task));
    keep_a_thread_free();
    lock.unlock();
    changed.notify_one();
}

void Callbacks::Queue::add_thread(bool stays) {
    start_thread(thread_name, [self = shared_from_this(), stays] {
        if (self->signal_mask) {
            pthread_sigmask(SIG_SETMASK, &*self->signal_mask, nullptr);
        }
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
    } catch (const std::system_error&) {
        ask_again_soon();
    }
}

// Each try is a task of its own, so that the helper's other tasks wait for one pause at most.
void Callbacks::Queue::ask_again_soon() {
    if (!helper || std::exchange(will_ask_again, true)) {
        return;
    }
    helper->post([queue = weak_from_this()] {
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
        if (const auto self = queue.lock()) {
            const std::scoped_lock lock{self->mutex};
            self->will_ask_again = false;
            self->keep_a_thread_free();
        }
    });
}

void Callbacks::Queue::work(bool stays) {
    std::unique_lock lock{mutex};
    while (true) {
        changed.wait(lock, [&] { return !tasks.empty() || !stays || closed; });
        if (tasks.empty()) {
            break;
        }
        --free_threads;
        run_next(lock);
        ++free_threads;
    }
    --free_threads;
    ++room_for_threads;
}

void Callbacks::Queue::run_next(std::unique_lock<std::mutex>& lock) {
    auto task = std::move(tasks.front());
    tasks.pop_front();
    ++running;
    keep_a_thread_free();
    lock.unlock();
    const void* const outer = std::exchange(current_queue, this);
    std::exchange(task, nullptr)();
    current_queue = outer;
    lock.lock();
    if (--running == 0) {
        idle.notify_all();
    }
}

Callbacks::Callbacks(std::size_t most_threads, const char* name) {
    queue_->room_for_threads = most_threads;
    queue_->thread_name = name;
}

// A forked child may destroy a scheduler, whose queue was locked at the fork.
Callbacks::~Callbacks() {
    if (keeps_a_thread_) {
        const std::scoped_lock lock{queue_->mutex};
        queue_->closed = true;
        queue_->changed.notify_all();
    }
}

void Callbacks::keep_a_thread() {
    const std::scoped_lock lock{queue_->mutex};
    queue_->add_thread(true);
    keeps_a_thread_ = true;
}

void Callbacks::share_signal_mask() {
    pthread_sigmask(SIG_SETMASK, nullptr, &queue_->signal_mask.emplace());
}

void Callbacks::post(std::function<void()> task) {
    const auto queue = queue_; // the task may destroy this object
    queue->post(std::move(task));
}

void Callbacks::wait() const {
    std::unique_lock lock{queue_->mutex};
    while (queue_->running > 0 || !queue_->tasks.empty()) {
        if (queue_->running == 0 && queue_->free_threads == 0) {
            queue_->run_next(lock);
        } else {
            queue_->idle.wait(lock);
        }
    }
}

bool Callbacks::includes_this_thread() const {
    return current_queue == queue_.get();
}

} // namespace latchkey::engine
