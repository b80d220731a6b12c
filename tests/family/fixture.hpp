#pragma once

#include "library/fixture.hpp"
#include "support/forked.hpp"

#include <functional>
#include <memory>
#include <thread>

namespace latchkey::test {

class Family : public ::testing::Test {
protected:
    static constexpr HoldOptions lasting{.lease = long_lease};
    static constexpr HoldOptions brief{.lease = short_lease};
    /// Any other waiter can be overtaken until its client has subscribed.
    static constexpr HoldOptions in_order{.lease = long_lease, .fair = true};

    /// Returns once the server has the waiter.
    [[nodiscard]] Background<Lease> queue_for(const Lockable& lock) const {
        return redis.once_queued([&] { return start(lock); });
    }

    [[nodiscard]] static Background<Lease> start(const Lockable& lock) {
        return Background<Lease>{[=](const std::stop_token& stop) { return lock.acquire(stop); }};
    }

    /// Another process, which keeps what `take` gives it until it is killed by `reset()`.
    [[nodiscard]] std::unique_ptr<Forked>
    process_with(const std::function<Lease(const Client&)>& take) const {
        return redis.once_queued([&] {
            return std::make_unique<Forked>([&, url = redis.url()] {
                const Lease lease = take(Client{url});
                std::this_thread::sleep_for(2min);
            });
        });
    }

    [[nodiscard]] bool leaves_nothing() const {
        return eventually([&] { return redis.stored_objects() == 0; });
    }

    Deployment redis;
    Client client = redis.client();
    Client other = redis.client();
};

} // namespace latchkey::test
