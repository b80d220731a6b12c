#pragma once

#include "support/eventually.hpp"

#include <chrono>
#include <functional>
#include <future>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <vector>

namespace latchkey::test {

/// A call on a thread of its own. The destructor stops it, so a failed test does not hang.
template <class Result>
class Background {
public:
    explicit Background(std::function<Result(std::stop_token)> call) {
        std::packaged_task<Result(std::stop_token)> task{std::move(call)};
        result_ = task.get_future();
        thread_ = std::jthread{std::move(task)};
    }

    [[nodiscard]] bool ends_within(std::chrono::nanoseconds period) const {
        return result_.wait_for(period) == std::future_status::ready;
    }

    /// What the call returns or throws.
    Result get() {
        if (!ends_within(patience)) {
            throw std::runtime_error{"the background call is still waiting"};
        }
        // Joining first shows ThreadSanitizer that the thread is done with a thrown exception.
        thread_.join();
        return result_.get();
    }

    void stop() { thread_.request_stop(); }

private:
    std::future<Result> result_;
    std::jthread thread_;
};

/// Runs `work(0)` to `work(threads - 1)` at once, and waits for them all.
inline void in_parallel(int threads, const std::function<void(int)>& work) {
    std::vector<std::jthread> running;
    running.reserve(static_cast<std::size_t>(threads));
    for (int index = 0; index < threads; ++index) {
        running.emplace_back(work, index);
    }
}

} // namespace latchkey::test
