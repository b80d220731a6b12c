#include "jobs/crew.hpp"

#include "engine/thread.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>

namespace latchkey::jobs {
namespace {

thread_local const void* current_crew = nullptr;

} // namespace

struct Crew::State : std::enable_shared_from_this<State> {
    std::size_t max_threads = 0;
    sigset_t signal_mask{};

    std::mutex mutex;
    std::condition_variable idle;
    std::deque<std::function<void()>> tasks;
    std::size_t threads = 0;
    bool starting = false;

    void reinforce() {
        if (tasks.empty() || starting || threads == max_threads) {
            return;
        }
        try {
            engine::start_thread("latchkey-job", [self = shared_from_this()] {
                pthread_sigmask(SIG_SETMASK, &self->signal_mask, nullptr);
                std::unique_lock lock{self->mutex};
                self->starting = false;
                self->work(lock);
            }).detach();
        } catch (const std::system_error&) {
            return;
        }
        starting = true;
        ++threads;
    }

    /// Counted among `threads` on entry, and no longer on return.
    void work(std::unique_lock<std::mutex>& lock) {
        const void* const outer = std::exchange(current_crew, this);
        while (!tasks.empty()) {
            auto task = std::move(tasks.front());
            tasks.pop_front();
            reinforce();
            lock.unlock();
            std::exchange(task, nullptr)();
            lock.lock();
        }
        current_crew = outer;
        if (--threads == 0) {
            idle.notify_all();
        }
    }
};

Crew::Crew(std::size_t max_threads) : state_{std::make_shared<State>()} {
    state_->max_threads = max_threads;
    pthread_sigmask(SIG_SETMASK, nullptr, &state_->signal_mask);
}

void Crew::post(std::function<void()> task) {
    const std::scoped_lock lock{state_->mutex};
    state_->tasks.push_back(std::move(task));
    state_->reinforce();
}

std::size_t Crew::backlog() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->tasks.size();
}

bool Crew::includes_this_thread() const {
    return current_crew == state_.get();
}

void Crew::wait() const {
    std::unique_lock lock{state_->mutex};
    state_->idle.wait(lock, [this] { return state_->threads == 0; });
    ++state_->threads;
    state_->work(lock); // what no thread could be started for
}

} // namespace latchkey::jobs
