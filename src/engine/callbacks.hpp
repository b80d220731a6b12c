#pragma once

#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>

namespace latchkey::engine {

/// Runs users' code away from the loop, on threads that end with their work unless one is kept.
/// With no limit on them no task waits behind one that is running, so a slow callback keeps no
/// other holder from learning of its loss. Each thread starts the next, so a burst costs `post` one
/// start.
class Callbacks {
public:
    static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

    explicit Callbacks(std::size_t most_threads = unlimited, const char* name = "latchkey-notify");
    Callbacks(const Callbacks&) = delete;
    Callbacks& operator=(const Callbacks&) = delete;
    ~Callbacks();

    /// Starts a thread that stays for as long as this object. Throws `std::system_error`.
    void keep_a_thread();
    /// Before any `post`: gives tasks this thread's signal mask, for the programs that they start.
    void share_signal_mask();

    /// Before any `post`: while the system refuses threads, the one that `helper` keeps asks again.
    void lean_on(const Callbacks& helper) { queue_->helper = helper.queue_; }

    /// Have it keep a thread or lean on another, or a task can be left without one for good.
    void post(std::function<void()> task);
    /// Returns when all tasks have run and been destroyed.
    void wait() const;
    [[nodiscard]] bool includes_this_thread() const;

private:
    /// Shared with the threads, as a task may destroy the client.
    struct Queue : std::enable_shared_from_this<Queue> {
        const char* thread_name = nullptr;
        std::optional<sigset_t> signal_mask;
        std::shared_ptr<Queue> helper;
        std::mutex mutex;
        std::condition_variable changed;
        std::condition_variable idle;
        std::deque<std::function<void()>> tasks;
        std::size_t room_for_threads = 0;
        std::size_t free_threads = 0;
        std::size_t running = 0;
        bool closed = false;
        bool will_ask_again = false;

        void post(std::function<void()> task);
        void add_thread(bool stays);
        void keep_a_thread_free();
        void ask_again_soon();
        void work(bool stays);
        void run_next(std::unique_lock<std::mutex>& lock);
    };

    std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
    bool keeps_a_thread_ = false;
};

} // namespace latchkey::engine
