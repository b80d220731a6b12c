#include "engine/callbacks.hpp"

#include "engine/thread.hpp"

#include <utility>

namespace latchkey::engine {
namespace {

constexpr int max_threads = 16;

} // namespace

std::function<void()> Callbacks::Queue::next_or_retire() {
    const std::scoped_lock lock{mutex};
    if (tasks.empty()) {
        --threads;
        return nullptr;
    }
    auto task = std::move(tasks.front());
    tasks.pop_front();
    return task;
}

void Callbacks::post(std::function<void()> task) {
    const std::scoped_lock lock{queue_->mutex};
    queue_->tasks.push_back(std::move(task));
    if (queue_->threads < max_threads) {
        start_thread("latchkey-notify", [queue = queue_] {
            while (const auto next = queue->next_or_retire()) {
                next();
            }
        }).detach();
        ++queue_->threads;
    }
}

} // namespace latchkey::engine
