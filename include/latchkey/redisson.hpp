#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/lockable.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey {

namespace redisson {
struct Object;
}

/// Redisson's `RLock`. It has the loss signal of a `Mutex`, and works with the std guards and
/// `guarded`. Unlike a `Mutex`:
///
/// - There is no queue. A release wakes one waiter in each process, and they race.
/// - Java's holders have no token, so a token fences only latchkey's holders from each other.
/// - A forced unlock frees it at once, so the next holder may start before the last one is told.
class RedissonLock : public Lockable {
public:
    [[nodiscard]] bool is_locked() const;

    /// One at most. Of a Java holder only `host` is set, to its `client UUID:thread id`.
    [[nodiscard]] std::vector<Holder> holders() const;

    /// Deletes it, whoever holds it. False if nobody did.
    bool force_unlock() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Redisson;
    using Lockable::Lockable;
};

/// Redisson's `RSemaphore`: a plain counter. Permits have no owner, so anyone may release any
/// number, and those of a process that dies are not returned. A missing counter has none. Waiters
/// race, so one that asks for many can starve.
///
/// Each call takes effect once, even if its request has to be sent again. After `Unavailable`, a
/// change may or may not have been made. A wait that throws keeps no permits: any that the server
/// gave it are returned, if this client lives on and reaches the server within five minutes. A
/// longer outage can end even an untimed wait with `Unavailable`.
class RedissonSemaphore {
public:
    /// Creates the counter, to expire after `ttl` if that is given. False, with no change, if it
    /// exists.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    bool try_set_permits(std::int64_t permits, std::optional<Duration> ttl = {}) const;

    void acquire(std::int64_t permits = 1, const std::stop_token& stop = {}) const;
    void acquire(const std::same_as<std::stop_token> auto& stop) const { acquire(1, stop); }
    [[nodiscard]] bool try_acquire(std::int64_t permits = 1) const;
    [[nodiscard]] bool try_acquire_for(Duration timeout, std::int64_t permits = 1,
                                       const std::stop_token& stop = {}) const;
    [[nodiscard]] bool try_acquire_for(Duration timeout,
                                       const std::same_as<std::stop_token> auto& stop) const {
        return try_acquire_for(timeout, 1, stop);
    }
    template <class Clock, class Unit>
    [[nodiscard]] bool try_acquire_until(std::chrono::time_point<Clock, Unit> deadline,
                                         std::int64_t permits = 1,
                                         const std::stop_token& stop = {}) const {
        return try_acquire_for(Duration::until(deadline), permits, stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<void> async_acquire(std::int64_t permits = 1) const;
    [[nodiscard]] Operation<bool> async_try_acquire_for(Duration timeout,
                                                        std::int64_t permits = 1) const;

    /// Waits for the server. Creates a missing counter.
    void release(std::int64_t permits = 1) const;

    /// As `release`, but the number may be negative, and the counter may fall below zero.
    void add_permits(std::int64_t permits) const;

    /// Sets an existing counter to zero, and returns what it was.
    std::int64_t drain_permits() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] std::int64_t available() const;

    /// Deletes the counter. False if it was missing.
    bool remove() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Redisson;
    RedissonSemaphore(std::shared_ptr<engine::Core> core, std::string_view name);

    std::shared_ptr<engine::Core> core_;
    std::shared_ptr<const redisson::Object> object_;
};

/// Redisson's `RCountDownLatch`. Unlike a `Latch`, it is open whenever it is missing: before its
/// count is set, after it has reached zero, and after the server has lost it. A waiter that has not
/// looked by the time that it is set again waits on.
///
/// Each call takes effect once, even if its request has to be sent again.
class RedissonLatch {
public:
    /// False, with no change, while it is still counting.
    bool try_set_count(std::int64_t count) const; // NOLINT(modernize-use-nodiscard)

    /// No effect on an open latch.
    void count_down() const;

    void wait(const std::stop_token& stop = {}) const;
    [[nodiscard]] bool try_wait() const;
    [[nodiscard]] bool wait_for(Duration timeout, const std::stop_token& stop = {}) const;
    template <class Clock, class Unit>
    [[nodiscard]] bool wait_until(std::chrono::time_point<Clock, Unit> deadline,
                                  const std::stop_token& stop = {}) const {
        return wait_for(Duration::until(deadline), stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<void> async_wait() const;
    [[nodiscard]] Operation<bool> async_wait_for(Duration timeout) const;

    [[nodiscard]] std::int64_t count() const;

    /// Deletes it, which opens it. As in Redisson, Java's waiters are not woken. False if it was
    /// missing.
    bool remove() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Redisson;
    RedissonLatch(std::shared_ptr<engine::Core> core, std::string_view name);

    std::shared_ptr<engine::Core> core_;
    std::shared_ptr<const redisson::Object> object_;
};

/// Objects that share their state with Java's Redisson 3 and 4. Made by `Client::redisson`. It and
/// its handles are cheap to copy and thread-safe. Their waits end as those of a `Mutex` do.
///
/// A name is the Redis key itself, with no prefix. So a native object of the same name is a
/// different object, and excludes nothing here. On a cluster, a name whose braces put its channel
/// in another slot fails with `Misconfigured`, as it fails in Redisson.
class Redisson {
public:
    /// Throws `std::invalid_argument` for `options.fair`.
    [[nodiscard]] RedissonLock lock(std::string_view name, const HoldOptions& options = {}) const;
    [[nodiscard]] RedissonSemaphore semaphore(std::string_view name) const;
    [[nodiscard]] RedissonLatch latch(std::string_view name) const;

private:
    friend class Client;
    explicit Redisson(std::shared_ptr<engine::Core> core) noexcept;

    std::shared_ptr<engine::Core> core_;
};

} // namespace latchkey
