#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>
#include <latchkey/limits.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

namespace latchkey {

namespace sync {
struct BarrierState;
}

/// What a party's timeout, stop or death does to a generation that has not filled.
enum class OnLeave : std::uint8_t {
    break_all, ///< The others get `Broken`.
    withdraw,  ///< The party is uncounted, and the others go on waiting.
    keep,      ///< The party stays counted: "go once N requests have come".
};

/// Any callable that takes nothing, or the `const Lease&` that the action runs under.
class BarrierAction {
public:
    BarrierAction() = default;

    template <std::invocable<const Lease&> Function>
    BarrierAction(Function function) : run_{std::move(function)} {} // NOLINT(*-explicit-*)

    template <std::invocable<> Function>
        requires(!std::invocable<Function, const Lease&>)
    BarrierAction(Function function) // NOLINT(*-explicit-*)
        : run_{[run = std::move(function)](const Lease&) mutable { run(); }} {}

    explicit operator bool() const noexcept { return static_cast<bool>(run_); }
    void operator()(const Lease& lease) const { run_(lease); }

private:
    std::function<void(const Lease&)> run_;
};

struct BarrierOptions {
    /// Run by the last to arrive, on its own thread, before anyone is released. If it throws, that
    /// party gets the exception and the others get `Broken`, as they do if it dies.
    BarrierAction action{};

    /// One generation only: arrivals past `parties` get `Broken`. Stored by the creator.
    bool once = false;

    /// The barrier expires after this long with no arrival and nobody waiting. Stored by the
    /// creator.
    Duration ttl = std::chrono::hours{1};

    /// For this handle's arrivals. Unset, it follows the creator's, whose default is `break_all`.
    std::optional<OnLeave> on_leave{};

    /// How long a dead party goes unnoticed, and so how long a restarted one has to come back.
    Duration lease = default_lease;
};

/// Identifies a party that may be restarted.
struct Party {
    /// An arrival replaces an earlier one with the same id, whose caller gets `Broken`.
    std::string id{};

    /// The generation to arrive in. One that has passed returns at once, one that broke is
    /// `Broken`, and a later one than the current is `Misconfigured`. A barrier that nobody has
    /// arrived at yet starts from this number, so parties carry on after it has expired.
    std::optional<std::int64_t> generation{};
};

struct Arrival {
    /// From 0. A generation that breaks uses up its number.
    std::int64_t generation = 0;

    /// 0 for the last to arrive, `parties - 1` for the first. A party that names a generation which
    /// has filled gets the index that its id had in it, or `parties` if that is not known.
    std::int64_t index = 0;

    friend bool operator==(const Arrival&, const Arrival&) = default;
};

/// A meeting point for a fixed number of parties across processes, like Java's `CyclicBarrier`.
/// Made by `Client::barrier`; cheap to copy and thread-safe. It is reusable at once: arrivals past
/// `parties` start the next generation.
///
/// A generation has one verdict for all its parties: passed, or `Broken` with the cause. A broken
/// barrier refuses arrivals until `reset()` or `create()`, or until it expires. A party that is cut
/// off for longer than its lease gets `Broken`, as its verdict is no longer known.
///
/// A handle with a number of parties creates a missing barrier, and gets `Misconfigured` if the
/// stored number differs. One without joins, and gets `Misconfigured` if the barrier is missing.
class Barrier {
public:
    // NOLINTBEGIN(modernize-use-nodiscard): most parties have no use for their index
    Arrival arrive_and_wait(const std::stop_token& stop = {}) const {
        return arrive_and_wait(Party{}, stop);
    }
    Arrival arrive_and_wait(const Party& party, const std::stop_token& stop = {}) const;
    // NOLINTEND(modernize-use-nodiscard)

    /// Empty if this party timed out. A timeout is a request to leave: if the generation has filled
    /// meanwhile, the party waits for the action and gets the verdict.
    [[nodiscard]] std::optional<Arrival>
    arrive_and_wait_for(Duration timeout, const std::stop_token& stop = {}) const {
        return arrive_and_wait_for(timeout, Party{}, stop);
    }
    [[nodiscard]] std::optional<Arrival>
    arrive_and_wait_for(Duration timeout, const Party& party,
                        const std::stop_token& stop = {}) const;
    template <class Clock, class Unit>
    [[nodiscard]] std::optional<Arrival>
    arrive_and_wait_until(std::chrono::time_point<Clock, Unit> deadline,
                          const std::stop_token& stop = {}) const {
        return arrive_and_wait_for(Duration::until(deadline), stop);
    }

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Arrival> async_arrive_and_wait(const Party& party = {}) const;
    [[nodiscard]] Operation<std::optional<Arrival>>
    async_arrive_and_wait_for(Duration timeout, const Party& party = {}) const;

    /// Starts from generation 0 if the barrier is missing, broken or used up, or is idle and was
    /// declared otherwise. A working barrier is left as it is. The handle must have a number of
    /// parties.
    void create() const;

    /// Breaks the barrier, for those who wait and those who come later.
    void cancel() const;

    /// Breaks the current generation for those who wait, and opens the next.
    void reset() const;

    /// How many parties are counted in the current generation; 0 if the barrier is missing.
    [[nodiscard]] std::int64_t waiting() const;

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    explicit Barrier(std::shared_ptr<const sync::BarrierState> state) noexcept;

    std::shared_ptr<const sync::BarrierState> state_;
};

} // namespace latchkey
