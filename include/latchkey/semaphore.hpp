#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace latchkey {

namespace detail {
class Guard;
}
namespace sync {
struct Pool;
}

using SemaphoreOptions = HoldOptions;

/// A fixed number of permits shared across processes. Made by `Client::semaphore`; cheap to copy
/// and thread-safe. Permits are leases, so a crash returns them. Waits behave as `Mutex`'s do.
///
/// Requests are served in order, so a large one is not starved by small ones behind it. Asking for
/// more permits than exist throws `std::invalid_argument`. While the semaphore is in use, a handle
/// that declares neither the stored number nor the override gets `Misconfigured`.
class Semaphore {
public:
    Lease acquire(std::int64_t permits = 1, const std::stop_token& stop = {}) const;
    Lease acquire(const std::stop_token& stop) const { return acquire(1, stop); }

    [[nodiscard]] std::optional<Lease> try_acquire(std::int64_t permits = 1) const;

    [[nodiscard]] std::optional<Lease> try_acquire_for(Duration timeout, std::int64_t permits = 1,
                                                       const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Lease> try_acquire_for(Duration timeout,
                                                       const std::stop_token& stop) const {
        return try_acquire_for(timeout, 1, stop);
    }
    template <class Clock, class Unit>
    [[nodiscard]] std::optional<Lease>
    try_acquire_until(std::chrono::time_point<Clock, Unit> deadline, std::int64_t permits = 1,
                      const std::stop_token& stop = {}) const {
        return try_acquire_for(Duration::until(deadline), permits, stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Lease> async_acquire(std::int64_t permits = 1) const;
    [[nodiscard]] Operation<std::optional<Lease>>
    async_try_acquire_for(Duration timeout, std::int64_t permits = 1) const;

    /// Permits that nobody holds; never below zero.
    [[nodiscard]] std::int64_t available() const;
    [[nodiscard]] std::vector<Holder> holders() const;

    /// Overrides the declared number for everyone until `reset_permits()`, also across idle times.
    /// Shrinking revokes nothing. Waiters that ask for more than a positive new size get
    /// `Misconfigured`; zero drains the semaphore and keeps them waiting.
    void set_permits(std::int64_t permits) const;
    void reset_permits() const;

    [[nodiscard]] const std::string& name() const noexcept;

    /// True for the same client and name.
    [[nodiscard]] bool operator==(const Semaphore& other) const noexcept;

private:
    friend class Client;
    friend class detail::Guard;
    explicit Semaphore(std::shared_ptr<const sync::Pool> pool) noexcept;

    std::shared_ptr<const sync::Pool> pool_;
};

} // namespace latchkey
