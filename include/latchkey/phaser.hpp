#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/limits.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

namespace latchkey {

namespace engine {
class Hold;
}

namespace sync {
class Member;
struct Joining;
struct PhaserState;
} // namespace sync

/// Where a phaser stands.
struct [[nodiscard]] Phase {
    /// From 0. Every lower phase is complete.
    std::int64_t number = 0;

    /// No further phase will complete. After a wait, `number` tells if the awaited one did.
    bool terminated = false;

    friend bool operator==(const Phase&, const Phase&) = default;
};

/// A phase whose parties have all arrived, as its hook sees it.
class Advance {
public:
    Advance(const Advance&) = delete;
    Advance& operator=(const Advance&) = delete;
    ~Advance() = default;

    const std::int64_t phase;
    /// How many stay registered for the next phase.
    const std::int64_t parties;
    /// The fencing token: higher than that of every earlier hook for this name.
    const std::uint64_t token;

    /// Those of the registration that the hook runs under.
    [[nodiscard]] bool valid() const noexcept;
    [[nodiscard]] std::stop_token stop_token() const;

private:
    friend class sync::Member;
    Advance(std::int64_t number, std::int64_t registered, std::uint64_t fence, engine::Hold& hold)
        : phase{number}, parties{registered}, token{fence}, hold_{hold} {}

    engine::Hold& hold_;
};

/// Any callable that takes a `const Advance&`. It returns nothing, or true to terminate the phaser.
class AdvanceHook {
public:
    AdvanceHook() = default;

    template <std::invocable<const Advance&> Function>
    AdvanceHook(Function function) // NOLINT(*-explicit-*)
        : run_{[run = std::move(function)](const Advance& advance) mutable -> bool {
              if constexpr (std::is_void_v<decltype(run(advance))>) {
                  run(advance);
                  return false;
              } else {
                  return run(advance);
              }
          }} {}

    explicit operator bool() const noexcept { return static_cast<bool>(run_); }
    bool operator()(const Advance& advance) const { return run_(advance); }

private:
    std::function<bool(const Advance&)> run_;
};

struct PhaserOptions {
    /// Phase 0 does not complete until this many have joined, so that the first process to start
    /// does not run ahead alone. Until then, one that is dropped has to be replaced. Unset, it
    /// accepts the stored number, or creates the phaser with 1.
    std::optional<std::int64_t> parties{};

    /// Runs once for each phase, after all have arrived and before anyone is released: as a rule in
    /// the process of the last to arrive, on a thread of its client. Any party may be asked, so all
    /// that join must have a hook, or none. It must not join this phaser or wait for it.
    ///
    /// It never runs twice, so if it throws, or its party is lost meanwhile, the phaser is broken.
    /// The party that ran it gets its exception, and the others get `Broken`.
    AdvanceHook on_advance{};

    /// False lets the phaser stay open when its last party has gone. Stored by the creator.
    bool terminate_when_empty = true;

    /// How long a dead party holds up the others.
    Duration lease = default_lease;

    /// How long a phaser that has terminated, or has no parties, is remembered. Stored by the
    /// creator.
    Duration keep = std::chrono::hours{1};
};

struct PhaserStatus {
    Phase phase{};
    std::int64_t registered = 0;
    std::int64_t arrived = 0;

    friend bool operator==(const PhaserStatus&, const PhaserStatus&) = default;
};

/// One party of a phaser. It is tied to no thread, and renews itself like a `Lease`. It is lost if
/// that fails for too long, and its owner learns so before the others go on without it. Its calls
/// then throw `LeaseLost`, as they do in a forked child. Once the phaser has terminated they return
/// at once with its last `Phase`.
///
/// An arrival is never taken back. After a timeout, `Stopped` or `Unavailable`, `phase()` is as it
/// was, and the next call carries on with the same arrival, so it is safe to try again.
class [[nodiscard]] Registration {
public:
    /// Of no phaser: its arrivals and waits throw `Misuse`.
    Registration() = default;
    Registration(Registration&& other) noexcept = default;
    Registration& operator=(Registration&& other) noexcept;
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;

    /// Deregisters, without waiting for the reply. It does wait for a hook that this party is
    /// running, so the hook may refer to whatever outlives the registration.
    ~Registration();

    // NOLINTBEGIN(modernize-use-nodiscard): `Phase` says so itself

    /// Arrives, and returns the number of that phase; empty if the phaser has terminated. Throws
    /// `Misuse`, and changes nothing, while the phase of its last arrival is not complete.
    std::optional<std::int64_t> arrive() const;

    /// Arrives unless it has, and ends the registration, also if it throws. Returns as `arrive`.
    std::optional<std::int64_t> arrive_and_deregister();

    Phase arrive_and_wait(const std::stop_token& stop = {}) const;
    /// Empty after a timeout, which harms nobody.
    [[nodiscard]] std::optional<Phase> arrive_and_wait_for(Duration timeout,
                                                           const std::stop_token& stop = {}) const;

    /// Waits for the phase of its last arrival to complete. Throws `Misuse` if it has made none.
    Phase wait(const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Phase> wait_for(Duration timeout,
                                                const std::stop_token& stop = {}) const;
    // NOLINTEND(modernize-use-nodiscard)

    /// The same waits without a thread; see `Operation`. They throw `Stopped` if the registration
    /// is destroyed first.
    [[nodiscard]] Operation<Phase> async_arrive_and_wait() const;
    [[nodiscard]] Operation<std::optional<Phase>> async_arrive_and_wait_for(Duration timeout) const;
    [[nodiscard]] Operation<Phase> async_wait() const;
    [[nodiscard]] Operation<std::optional<Phase>> async_wait_for(Duration timeout) const;

    /// The phase that it is to arrive in next. No I/O.
    [[nodiscard]] std::int64_t phase() const noexcept;

    /// Whether it is still a party. A local check with no I/O; once false, false for ever.
    [[nodiscard]] bool valid() const noexcept;

    /// Stopped when the registration is lost, or ends because the phaser terminates or breaks.
    [[nodiscard]] std::stop_token stop_token() const;

private:
    friend struct sync::Joining;

    std::shared_ptr<const sync::PhaserState> phaser_;
    std::shared_ptr<sync::Member> member_;
};

/// A reusable barrier whose parties come and go, like Java's `Phaser`. Made by `Client::phaser`;
/// cheap to copy and thread-safe. The first to join creates it.
///
/// A phase completes when every registered party has arrived. One that leaves or dies is dropped,
/// and the others go on. If the last party goes without arriving, its phase does not complete.
///
/// It terminates when its last party has gone, when its hook says so, or by `terminate()`. It then
/// stays so until `reset()`, or for `keep`: give each run its own name, or reset it at the start.
class Phaser {
public:
    /// Registers a party in the current phase. While a hook runs, it waits to join the next. If the
    /// phaser has terminated, the registration is not `valid()`. Throws `Misconfigured` if the
    /// phaser was created with other `parties`, or differs in having a hook.
    Registration join(const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Registration> join_for(Duration timeout,
                                                       const std::stop_token& stop = {}) const;

    /// Waits, without being a party, until that phase is complete or the phaser terminates. The
    /// phase may be a later one, and the phaser may not exist yet. If it vanishes, throws `Broken`.
    Phase wait(std::int64_t phase, const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Phase> wait_for(Duration timeout, std::int64_t phase,
                                                const std::stop_token& stop = {}) const;

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Registration> async_join() const;
    [[nodiscard]] Operation<std::optional<Registration>> async_join_for(Duration timeout) const;
    [[nodiscard]] Operation<Phase> async_wait(std::int64_t phase) const;
    [[nodiscard]] Operation<std::optional<Phase>> async_wait_for(Duration timeout,
                                                                 std::int64_t phase) const;

    /// All zero if the phaser is missing. Throws `Broken`, with the cause, if it is broken.
    [[nodiscard]] PhaserStatus status() const;

    /// Ends it in the current phase, for those who wait and those who come later.
    void terminate() const;

    /// Lets the next to join start from phase 0. False, with no change, while it has parties.
    bool reset() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    explicit Phaser(std::shared_ptr<const sync::PhaserState> state) noexcept;

    std::shared_ptr<const sync::PhaserState> state_;
};

} // namespace latchkey
