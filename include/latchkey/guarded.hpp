#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/lockable.hpp>
#include <latchkey/mutex.hpp>
#include <latchkey/semaphore.hpp>

#include <concepts>
#include <coroutine>
#include <functional>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace latchkey {
namespace detail {

/// Holds a lock or one permit for the length of a guarded call, unless it was busy.
class Guard {
public:
    Guard(const Lockable& lock, Duration wait, const std::stop_token& stop);
    Guard(const Semaphore& semaphore, Duration wait, const std::stop_token& stop);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

    /// Null if it was busy.
    [[nodiscard]] const Lease* lease() const noexcept { return lease_; }

    /// Throws `LeaseLost` unless the lease has lasted until now.
    void check() const;

private:
    std::optional<Lockable> lock_;
    std::optional<Semaphore> semaphore_;
    std::optional<Lease> permit_;
    const Lease* lease_ = nullptr;
    const Guard* outer_ = nullptr;
};

template <class Body, class... Args>
decltype(auto) call_with_lease(Body& body, const Lease& lease, Args&&... args) {
    if constexpr (std::invocable<Body&, Args...>) {
        return std::invoke(body, std::forward<Args>(args)...);
    } else if constexpr (std::invocable<Body&, const Lease&, Args...>) {
        return std::invoke(body, lease, std::forward<Args>(args)...);
    } else {
        return std::invoke(body, std::forward<Args>(args)..., lease);
    }
}

} // namespace detail

/// A callable that runs its body under a lock or a permit. Made by `guarded`.
template <class Lock, class Body>
class Guarded {
public:
    Guarded(Lock lock, Duration wait, Body body, std::stop_token stop)
        : lock_{std::move(lock)}, wait_{wait}, body_(std::move(body)), stop_{std::move(stop)} {}

    template <class... Args>
    [[nodiscard]] auto operator()(Args&&... args) const {
        return call(*this, std::forward<Args>(args)...);
    }
    template <class... Args>
    [[nodiscard]] auto operator()(Args&&... args) {
        return call(*this, std::forward<Args>(args)...);
    }

private:
    template <class... Args>
    [[nodiscard]] auto lock_for(const Args&... args) const {
        if constexpr (std::derived_from<Lock, Lockable> || std::same_as<Lock, Semaphore>) {
            return lock_;
        } else {
            return std::invoke(lock_, args...);
        }
    }

    template <class Self, class... Args>
    static auto call(Self& self, Args&&... args) {
        const detail::Guard guard{self.lock_for(args...), self.wait_, self.stop_};
        const auto run = [&]() -> decltype(auto) {
            return detail::call_with_lease(self.body_, *guard.lease(), std::forward<Args>(args)...);
        };
        using Result = std::remove_cvref_t<decltype(run())>;
        static_assert(
            !requires { typename std::coroutine_traits<Result>::promise_type; },
            "a coroutine would outlive the guard; co_await async_acquire() in it instead");
        if constexpr (std::is_void_v<Result>) {
            if (guard.lease()) {
                run();
                guard.check();
            }
            return guard.lease() != nullptr;
        } else {
            std::optional<Result> result;
            if (guard.lease()) {
                result.emplace(run());
                guard.check();
            }
            return result;
        }
    }

    Lock lock_;
    Duration wait_;
    Body body_;
    std::stop_token stop_;
};

/// Turns any callable into one that runs under a lock or a permit.
///
///     auto sync = guarded(client.mutex("sync"), 3s, update_rows);
///     std::optional<int> rows = sync(table);
///
///     auto ship = guarded([=](int id) { return client.mutex("orders/" + std::to_string(id)); },
///                         3s, [](const Lease& lease, int id) { /* lease.token() */ });
///
/// `lock` is a `Semaphore`, any `Lockable` (a `Mutex`, either side of a `SharedMutex`, a
/// `MultiLock`), or a function from the call's arguments to one of those. A body that takes a
/// `const Lease&` as its first or last parameter is given the lease.
///
/// A call returns the body's result in an optional, which is empty if the lock stayed busy for
/// `wait` and the body did not run; for a void body, true or false. It throws `LeaseLost` if the
/// lease did not last until the body returned, and passes on whatever the body throws.
///
/// Calls nest as `Mutex::lock()` does: a thread that is inside already re-enters at once, also
/// on a semaphore, where it takes no second permit.
template <class Lock, class Body>
[[nodiscard]] Guarded<Lock, Body> guarded(Lock lock, Duration wait, Body body,
                                          std::stop_token stop = {}) {
    return {std::move(lock), wait, std::move(body), std::move(stop)};
}

} // namespace latchkey
