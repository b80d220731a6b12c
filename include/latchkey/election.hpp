#pragma once

#include <latchkey/async.hpp>
#include <latchkey/duration.hpp>
#include <latchkey/lease.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace latchkey {

namespace sync {
struct Pool;
}

/// Who leads, as the server saw it a moment ago.
struct Leader {
    /// What it campaigned with.
    std::string value;
    std::uint64_t term = 0;
    std::string host;
    std::int64_t pid = 0;
    /// On the server's clock.
    std::chrono::system_clock::time_point since;
};

/// The lease of an elected candidate, who leads for as long as it is `valid()`.
class [[nodiscard]] Leadership : public Lease {
public:
    Leadership() = default;

    /// The lease's fencing token: higher than every earlier term of this election, and never 0.
    [[nodiscard]] std::uint64_t term() const noexcept { return token(); }

    /// `release()`. The destructor resigns too, without waiting for the server.
    bool resign() { return release(); }

private:
    friend class Election;
    explicit Leadership(Lease lease) noexcept : Lease{std::move(lease)} {}
};

/// Picks one leader among the processes that campaign, and tells anyone who that is. Made by
/// `Client::election`; cheap to copy and thread-safe. Waits behave as those of a `Lockable` do.
///
/// Candidates queue as a mutex's waiters do. Each campaign is a candidate of its own, so a leader
/// that campaigns again waits for itself. One that has lost its lease is no longer a candidate.
class Election {
public:
    /// Waits to be elected. `value` is any 0 to 1024 bytes, such as the candidate's address.
    Leadership campaign(std::string_view value, const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Leadership> try_campaign(std::string_view value) const;
    [[nodiscard]] std::optional<Leadership>
    try_campaign_for(Duration timeout, std::string_view value,
                     const std::stop_token& stop = {}) const;

    /// Empty if there is none. A leader that has died is reported until its lease ends. This says
    /// whom to turn to; only its own `Leadership` tells a process that it may act.
    [[nodiscard]] std::optional<Leader> leader() const;

    /// Waits until the term is no longer `term`, and returns `leader()`. No leader counts as term
    /// 0, so `await_change(0)` waits for one. After a timeout the result still has that term.
    [[nodiscard]] std::optional<Leader> await_change(std::uint64_t term,
                                                     const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Leader> await_change_for(Duration timeout, std::uint64_t term,
                                                         const std::stop_token& stop = {}) const;

    /// Calls `observer` on this thread with `leader()`, now and after each change, and returns when
    /// `stop` is stopped. A term that is over before the next look is left out.
    void watch(const std::function<void(const std::optional<Leader>&)>& observer,
               const std::stop_token& stop) const;

    /// The same waits without a thread; see `Operation`.
    [[nodiscard]] Operation<Leadership> async_campaign(std::string_view value) const;
    [[nodiscard]] Operation<std::optional<Leadership>>
    async_try_campaign_for(Duration timeout, std::string_view value) const;
    [[nodiscard]] Operation<std::optional<Leader>> async_await_change(std::uint64_t term) const;
    [[nodiscard]] Operation<std::optional<Leader>> async_await_change_for(Duration timeout,
                                                                          std::uint64_t term) const;

    /// Ends the present term as `Mutex::force_unlock` ends a hold. False if there was no leader.
    bool depose() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    struct Campaign;

    explicit Election(std::shared_ptr<const sync::Pool> pool) noexcept;

    std::shared_ptr<const sync::Pool> pool_;
};

} // namespace latchkey
