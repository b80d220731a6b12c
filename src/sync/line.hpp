#pragma once

#include "engine/engine.hpp"
#include "sync/claim.hpp"
#include "sync/lock.hpp"

#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace latchkey::sync {

class Ticket;
class Waiter;

/// Starts one caller's wait. A timeout of zero or less only tries.
[[nodiscard]] std::shared_ptr<engine::Wait> start_acquire(engine::Engine& engine, Claim claim,
                                                          Duration timeout,
                                                          engine::Completion<Grant> done);

/// The callers of one client who wait with the same claim, in order, and the tickets that they have
/// on the server between them. Any grant goes to the first waiter.
///
/// While turns come quickly, there are only as many tickets as could be granted at once. A waiter
/// that is not served soon gets a ticket for itself, so that it ranks with other processes'
/// waiters.
class Line : public std::enable_shared_from_this<Line> {
public:
    enum class Mode : std::uint8_t { shared, alone, try_once };

    /// The line for `claim` that others may join, or a new one.
    [[nodiscard]] static std::shared_ptr<Line> find(engine::Engine& engine, Claim claim, Mode mode);
    Line(engine::Engine& engine, Claim claim, Mode mode);

    void join(const std::shared_ptr<Waiter>& waiter);
    void leave(Waiter& waiter);

    // For tickets.

    [[nodiscard]] const Claim& claim() const { return claim_; }
    [[nodiscard]] bool only_tries() const { return mode_ == Mode::try_once; }
    /// More than one caller has used it at a time, so a turn is worth reserving tokens for.
    [[nodiscard]] bool crowded() const { return crowded_; }
    [[nodiscard]] bool has_waiters() const { return waiter_count() > 0; }

    /// All its turns draw on the newest range of tokens, so that those it hands out only rise.
    void add_tokens(std::uint64_t first, std::int64_t count);
    [[nodiscard]] bool has_token() const { return next_token_ < tokens_end_; }
    [[nodiscard]] std::uint64_t take_token() { return next_token_++; }

    void set_capacity(std::int64_t capacity);
    void on_granted(Ticket& ticket, Grant grant, std::int64_t capacity);
    void on_refused(Ticket& ticket, const engine::Outcome<Grant>& outcome);
    /// The ticket came to nothing, and another is needed.
    void on_void(Ticket& ticket);
    void on_turn_ended();
    void serve(engine::Outcome<Grant> outcome);

private:
    friend class Waiter;
    using Waiters = std::list<std::shared_ptr<Waiter>>;

    [[nodiscard]] std::size_t waiter_count() const { return overdue_.size() + recent_.size(); }
    void mark_overdue();
    void balance();

    engine::Engine& engine_;
    Claim claim_;
    Waiters overdue_;
    Waiters recent_;
    std::list<Ticket*> pending_;
    std::int64_t capacity_;
    std::uint64_t next_token_ = 0;
    std::uint64_t tokens_end_ = 0;
    /// Made on demand, since most lines never have a second waiter.
    std::unique_ptr<redis::Timer> aging_;
    std::uint32_t turns_ = 0;
    Mode mode_;
    bool crowded_ = false;
};

} // namespace latchkey::sync
