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
    [[nodiscard]] bool has_waiters() const { return queue_ != nullptr; }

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

    struct Queue {
        Queue(redis::Loop& loop, Line& line) : aging{loop, [&line] { line.mark_overdue(); }} {}

        [[nodiscard]] std::size_t size() const { return overdue.size() + recent.size(); }

        Waiters overdue;
        Waiters recent;
        /// Those that are not granted yet.
        std::list<Ticket*> tickets;
        redis::Timer aging;
    };

    void mark_overdue();
    void balance();
    void balance_tickets(Queue& queue);

    engine::Engine& engine_;
    Claim claim_;
    /// Only while anyone waits, since a client may keep very many holds that nobody wants.
    std::unique_ptr<Queue> queue_;
    std::int64_t capacity_;
    std::uint64_t next_token_ = 0;
    std::uint64_t tokens_end_ = 0;
    std::uint32_t turns_ = 0;
    Mode mode_;
    bool crowded_ = false;
};

} // namespace latchkey::sync
