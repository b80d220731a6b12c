#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/mutex.hpp>

#include <chrono>
#include <optional>
#include <shared_mutex> // for its users, who hold it with std::shared_lock
#include <stop_token>

namespace latchkey {

/// A lock for one writer or any number of readers. Made by `Client::shared_mutex`. What it has from
/// `Mutex` is the writers' side, and is the same lock as `Client::mutex` of that name.
///
/// Requests are served in order: a reader waits behind a waiting writer, and readers that are next
/// to each other in the queue enter together. So neither side starves. Each reader has a lease and
/// a token of its own, so a dead one holds writers up for one lease, whatever the others do.
///
///     this thread has  | `lock()`          | `lock_shared()`
///     -----------------|-------------------|------------------------------------------------
///     `lock()`         | re-enters         | re-enters; `unlock()` then downgrades
///     `lock_shared()`  | throws `Misuse`   | re-enters, also past a waiting writer
///
/// There is no upgrade, as two readers that both tried it would wait for each other. `try_lock()`
/// by a reader is false. Leases have no owner that could be recognised: whoever keeps a shared one
/// and waits for another, of either kind, may be waiting for itself.
class SharedMutex : public Mutex {
public:
    /// The readers' side as a lock of its own, whose `lock()` is `lock_shared()` and so on. It is
    /// for `guarded`, and has the reader's `current_lease()` and `held_by_this_thread()`.
    [[nodiscard]] Mutex shared_side() const { return shared_; }

    /// Throws `Misuse` if this thread holds it through `lock()` or `lock_shared()`.
    Lease acquire_shared(const std::stop_token& stop = {}) const { return shared_.acquire(stop); }
    [[nodiscard]] std::optional<Lease> try_acquire_shared() const { return shared_.try_acquire(); }
    [[nodiscard]] std::optional<Lease>
    try_acquire_shared_for(Duration timeout, const std::stop_token& stop = {}) const {
        return shared_.try_acquire_for(timeout, stop);
    }
    template <class Clock, class Unit>
    [[nodiscard]] std::optional<Lease>
    try_acquire_shared_until(std::chrono::time_point<Clock, Unit> deadline,
                             const std::stop_token& stop = {}) const {
        return shared_.try_acquire_until(deadline, stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Lease> async_acquire_shared() const { return shared_.async_acquire(); }
    [[nodiscard]] Operation<std::optional<Lease>>
    async_try_acquire_shared_for(Duration timeout) const {
        return shared_.async_try_acquire_for(timeout);
    }

    /// These make it SharedTimedLockable.
    void lock_shared(const std::stop_token& stop = {}) const { shared_.lock(stop); }
    [[nodiscard]] bool try_lock_shared() const { return shared_.try_lock(); }
    [[nodiscard]] bool try_lock_shared_for(Duration timeout,
                                           const std::stop_token& stop = {}) const {
        return shared_.try_lock_for(timeout, stop);
    }
    template <class Clock, class Unit>
    [[nodiscard]] bool try_lock_shared_until(std::chrono::time_point<Clock, Unit> deadline,
                                             const std::stop_token& stop = {}) const {
        return shared_.try_lock_until(deadline, stop);
    }
    void unlock_shared() const { shared_.unlock(); }

    /// Makes a writer's lease a reader's, with the same token, and lets no writer in between. Like
    /// `unlock()` it does not wait for the server. A lease that has ended stays so. Throws
    /// `std::invalid_argument` for one that was not acquired from this name on this client.
    void downgrade(Lease& lease) const;

private:
    friend class Client;
    explicit SharedMutex(const Mutex& exclusive);

    Mutex shared_;
};

} // namespace latchkey
