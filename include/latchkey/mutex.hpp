#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace latchkey {

namespace sync {
struct Pool;
}

using MutexOptions = HoldOptions;

/// A lock shared by every process that uses the same server and name. Made by `Client::mutex`;
/// cheap to copy and thread-safe.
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
class Mutex {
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

    [[nodiscard]] bool is_locked() const;
    [[nodiscard]] std::vector<Holder> holders() const;

    /// Tells the holder that its lease is lost, and admits the next waiter once the holder has
    /// acknowledged that or expired. Does not wait for either. False if nobody held it.
    bool force_unlock() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    explicit Mutex(std::shared_ptr<const sync::Pool> pool) noexcept;

    std::shared_ptr<const sync::Pool> pool_;
};

} // namespace latchkey
