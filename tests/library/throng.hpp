#pragma once

#include "library/fixture.hpp"

#include <future>
#include <stop_token>
#include <utility>
#include <vector>

namespace latchkey::test {

/// More parties than one script call deals with, twice over.
inline constexpr int throng_size = 600;

/// Long enough for a throng to gather on a loaded machine.
inline constexpr std::chrono::milliseconds throng_lease = 3s;

/// The waits of many parties. The destructor stops them.
template <class Value>
class Throng {
public:
    /// Starts `wait(0)`, `wait(1)` and so on, which return operations.
    template <class Wait>
    explicit Throng(Wait wait, int size = throng_size) {
        for (int each = 0; each < size; ++each) {
            std::promise<Result<Value>> promise;
            results_.push_back(promise.get_future());
            wait(each).start(
                [promise = std::move(promise)](Result<Value> result) mutable {
                    promise.set_value(std::move(result));
                },
                stop_.get_token());
        }
    }
    Throng(const Throng&) = delete;
    Throng& operator=(const Throng&) = delete;
    ~Throng() { stop(); }

    void stop() const { stop_.request_stop(); }

    Value get(int party) {
        auto& result = results_.at(static_cast<std::size_t>(party));
        if (result.wait_for(patience) != std::future_status::ready) {
            throw std::runtime_error{"party " + std::to_string(party) + " is still waiting"};
        }
        return result.get().take();
    }

    std::vector<Value> get_all() {
        std::vector<Value> values;
        values.reserve(results_.size());
        for (int party = 0; party < std::ssize(results_); ++party) {
            values.push_back(get(party));
        }
        return values;
    }

    void expect_broken(std::string_view cause) {
        for (int party = 0; party < std::ssize(results_); ++party) {
            ASSERT_TRUE(mentions(message_of<Broken>([&] { return get(party); }), cause));
        }
    }

private:
    std::stop_source stop_;
    std::vector<std::future<Result<Value>>> results_;
};

/// A client whose parties can all be cut off at once.
class WithThrong : public ::testing::Test {
protected:
    /// Returns once the leases of its parties have run out, if they are `throng_lease`.
    void kill_remote_parties() {
        proxy.refuse();
        std::this_thread::sleep_for(throng_lease + a_while);
    }

    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    Client remote = redis.client(proxy);
    Client local = redis.client();
};

} // namespace latchkey::test
