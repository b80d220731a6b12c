#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace latchkey {

namespace sync {
struct LatchState;
}

/// Stored by whoever creates or arms the latch.
struct LatchOptions {
    /// How long a finished or cancelled latch stays so. Later waiters find it missing.
    Duration keep = std::chrono::hours{1};

    /// How long after it was armed an unfinished latch expires; its waiters then get `Broken`.
    /// Without one it stays until it is finished or cancelled.
    std::optional<Duration> ttl{};
};

/// A counter that opens at zero, shared across processes. Made by `Client::latch`; cheap to copy
/// and thread-safe. A latch serves once: give each run its own name, or arm it again at the start.
///
///                 | missing, handle has no count | counting | open       | cancelled
///     ------------|------------------------------|----------|------------|-----------
///     wait        | waits                        | waits    | returns    | `Broken`
///     try_wait    | false                        | false    | true       | `Broken`
///     count_down  | `Misconfigured`              | counts   | no effect  | `Broken`
///     count       | `Misconfigured`              | the rest | 0          | `Broken`
///
/// A handle with a count creates a missing latch on any of these, and gets `Misconfigured` if it
/// states neither the number that the latch was declared with nor the one it was last armed with.
/// Missing is never read as finished: a waiter whose latch vanishes gets `Broken`.
class Latch {
public:
    /// Creates it if it is missing. The handle must have a count.
    void create() const;

    /// Takes effect once, even if the request has to be sent again. The count stops at zero.
    void count_down(std::int64_t amount = 1) const;

    /// Counts each id once per arming, so a restarted task may repeat it. True if it counted.
    bool count_down_once(std::string_view id) const; // NOLINT(modernize-use-nodiscard)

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

    /// What is left to count.
    [[nodiscard]] std::int64_t count() const;

    /// The number that it was last armed with; empty if it is missing. Creates nothing.
    [[nodiscard]] std::optional<std::int64_t> armed_count() const;

    /// Arms a missing, open or cancelled latch. False, with no change, while it is still counting.
    bool try_set_count(std::int64_t count) const; // NOLINT(modernize-use-nodiscard)

    /// Waiters, present and later, get `Broken`. An open latch stays open.
    void cancel() const;

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    explicit Latch(std::shared_ptr<const sync::LatchState> state) noexcept;

    std::shared_ptr<const sync::LatchState> state_;
};

} // namespace latchkey
