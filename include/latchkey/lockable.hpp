#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>

#include <chrono>
#include <memory>
#include <mutex> // for its users, who hold it with the standard guards
#include <optional>
#include <stop_token>

namespace latchkey {

namespace detail {
class Guard;
}
namespace sync {
struct Lock;
}

/// What every lock can do. Cheap to copy and thread-safe; a copy of this part alone still works.
///
/// There are two ways to hold it:
///
///                          | `acquire()`            | `lock()`
///     ---------------------|------------------------|----------------------------------------
///     owner                | the `Lease` object     | this client, name and thread
///     again on that thread | waits, like any other  | re-enters, also through another handle
///     ends with            | `~Lease`, `release()`  | as many `unlock()` calls
///     after a loss         | `valid()` is false     | `unlock()` is quiet; `lock()` throws
///
/// Code that may change threads, such as a coroutine, must use `acquire()`. A thread that ends
/// without unlocking counts as a dead holder: its lease runs out.
///
/// Every wait throws `Stopped` when its stop token is stopped, and rides out an outage of the
/// server. A timed wait whose time ends during one throws `Unavailable`.
class Lockable {
public:
    /// Throws `Misuse` if this thread holds the lock through `lock()`, as it would wait for ever.
    Lease acquire(const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Lease> try_acquire() const;
    [[nodiscard]] std::optional<Lease> try_acquire_for(Duration timeout,
                                                       const std::stop_token& stop = {}) const;
    template <class Clock, class Unit>
    [[nodiscard]] std::optional<Lease>
    try_acquire_until(std::chrono::time_point<Clock, Unit> deadline,
                      const std::stop_token& stop = {}) const {
        return try_acquire_for(Duration::until(deadline), stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Lease> async_acquire() const;
    [[nodiscard]] Operation<std::optional<Lease>> async_try_acquire_for(Duration timeout) const;

    /// These make it TimedLockable. Re-entry after a loss throws `LeaseLost`.
    void lock(const std::stop_token& stop = {}) const;
    [[nodiscard]] bool try_lock() const;
    [[nodiscard]] bool try_lock_for(Duration timeout, const std::stop_token& stop = {}) const;
    template <class Clock, class Unit>
    [[nodiscard]] bool try_lock_until(std::chrono::time_point<Clock, Unit> deadline,
                                      const std::stop_token& stop = {}) const {
        return try_lock_for(Duration::until(deadline), stop);
    }

    /// Sends the release without waiting for the reply, so another client may briefly still find
    /// the lock held. Throws `Misuse` if this thread has not locked it, and nothing otherwise.
    void unlock() const;

    /// The lease behind this thread's `lock()`, until its last `unlock()`. Throws `Misuse` if none.
    [[nodiscard]] const Lease& current_lease() const;

    /// True if this thread holds it through `lock()` and the lease is valid. No I/O.
    [[nodiscard]] bool held_by_this_thread() const;

protected:
    explicit Lockable(std::shared_ptr<const sync::Lock> lock) noexcept;

    [[nodiscard]] const sync::Lock& state() const noexcept { return *lock_; }

private:
    friend class detail::Guard;

    std::shared_ptr<const sync::Lock> lock_;
};

} // namespace latchkey
