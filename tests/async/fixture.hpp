#pragma once

#include "support/deployment.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"

#include <latchkey/latchkey.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <future>
#include <iterator>
#include <stdexcept>
#include <stop_token>
#include <utility>

namespace latchkey::test {

using namespace std::chrono_literals;

/// How long a test watches for something that must not happen.
inline constexpr std::chrono::milliseconds a_moment = 100ms;

/// Outlasts every wait of a test, so it is not expiry that makes a test pass.
inline constexpr HoldOptions lasting{.lease = 5min};

/// An operation that was started with a callback. The destructor stops it.
template <class Value>
class Started {
public:
    explicit Started(Operation<Value> operation) {
        std::promise<Result<Value>> promise;
        result_ = promise.get_future();
        std::move(operation).start(
            [promise = std::move(promise)](Result<Value> result) mutable {
                promise.set_value(std::move(result));
            },
            stop_.get_token());
    }
    Started(Started&&) noexcept = default;
    Started& operator=(Started&&) noexcept = default;
    Started(const Started&) = delete;
    Started& operator=(const Started&) = delete;
    ~Started() { stop(); }

    [[nodiscard]] bool ends_within(std::chrono::nanoseconds period) const {
        return result_.wait_for(period) == std::future_status::ready;
    }

    Value get() {
        if (!ends_within(patience)) {
            throw std::runtime_error{"the operation is still waiting"};
        }
        return result_.get().take();
    }

    void stop() const { stop_.request_stop(); }

private:
    std::stop_source stop_;
    std::future<Result<Value>> result_;
};

inline std::ptrdiff_t thread_count() {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

class WithClient : public ::testing::Test {
protected:
    [[nodiscard]] bool leaves_nothing() const {
        return eventually([&] { return redis.stored_objects() == 0; });
    }

    Deployment redis;
    Client client = redis.client();
    /// To the server, another process.
    Client other = redis.client();
};

} // namespace latchkey::test
