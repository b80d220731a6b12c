#pragma once

#include "engine/answer.hpp"
#include "engine/hold.hpp"
#include "engine/object.hpp"
#include "engine/wait.hpp"
#include "redis/loop.hpp"
#include "redis/request.hpp"

#include <chrono>
#include <cstdint>
#include <memory>

namespace latchkey::redis {
class Router;
}

namespace latchkey::engine {

class Engine;

/// A leased record that this client keeps on the server: a place in a queue, a hold, an arrival.
/// This class does the timing for all of them: when to ask again, how long a hold is valid, and
/// when it is lost. A subclass says only what to ask and what the answers mean.
///
/// Make one with `Engine::start`; the engine keeps it until `retire`. All calls need the loop's
/// lock.
class Entry : public redis::Recipient, public std::enable_shared_from_this<Entry> {
public:
    Entry(Engine& engine, std::shared_ptr<const Object> object, Duration lease);

    /// Calls `refresh`, now or after the reply that is due.
    void recheck();
    void on_push(const Answer& answer);

    /// The holder is done. `confirm`, if any, gets whether the hold lasted; never an exception.
    void end_hold(Completion<bool> confirm);

    [[nodiscard]] std::uint64_t subject() const { return subject_; }
    [[nodiscard]] const Object& object() const { return *object_; }

protected:
    /// Sends the request that states or renews the record, with `ask`.
    virtual void refresh() = 0;

    /// A reply or a push; stale ones are left out. It must lead to `ask`, `keep_waiting`,
    /// `open_hold`, `extend_hold`, `keep_hold`, `lose_hold` or `retire`.
    virtual void on_answer(const Answer& answer) = 0;

    /// A request failed for good while nothing was held. A hold is retried until it runs out.
    virtual void on_error(std::exception_ptr error) = 0;

    /// The hold is over: its holder is done, or it was lost and the stop callbacks have returned.
    /// `confirm` is set only for an intact hold whose holder waits for the server's word.
    virtual void on_hold_ended(bool intact, Completion<bool> confirm) = 0;

    void ask(const redis::Verb& verb, redis::Fields fields = {});
    /// As `ask` for a `recorded` verb, each request of which needs a subject of its own.
    void ask_anew(const redis::Verb& verb, redis::Fields fields);
    /// As `ask`, with a lease of 0.
    void look(const redis::Verb& verb, redis::Fields fields = {});
    /// A request that is delivered even after `retire`, as long as the record could still exist.
    [[nodiscard]] redis::Request farewell(const redis::Verb& verb, redis::Fields fields = {}) const;
    [[nodiscard]] bool has_replies_due() const { return replies_due_ > 0; }

    /// Asks again after `within` at the latest, and sooner to stay alive or to catch a lost push.
    void keep_waiting(std::chrono::milliseconds within);
    /// Asks again at that instant, and before it only after a push or a new subscription.
    void refresh_at(redis::Instant when);

    /// Whether a grant may be used as it is. If not, `refresh` confirms it.
    [[nodiscard]] bool is_fresh(const Answer& grant) const;
    /// Whether any of its lease is left, which is enough for a grant that has been confirmed.
    [[nodiscard]] bool is_usable(const Answer& grant) const;
    /// Valid for a lease from when the request behind `grant` was sent, less a margin.
    [[nodiscard]] std::shared_ptr<Hold> open_hold(std::uint64_t token, const Answer& grant);
    /// From `on_hold_ended`: a successor under the same lease, with no word from the server.
    [[nodiscard]] std::shared_ptr<Hold> pass_hold(std::uint64_t token);
    void extend_hold(const Answer& renewal);
    /// The server still has it, and its deadline stays.
    void keep_hold();
    void lose_hold();
    [[nodiscard]] bool holding() const { return hold_ != nullptr; }

    void retire();
    [[nodiscard]] bool retired() const { return retired_; }

    [[nodiscard]] Engine& engine() const { return engine_; }
    [[nodiscard]] redis::Router& router() const;
    [[nodiscard]] std::chrono::milliseconds lease() const { return lease_; }

private:
    void on_reply(redis::Reply&& reply, const redis::Delivery& delivery) final;
    void on_failure(const redis::Failure& failure) final;

    void send(const redis::Verb& verb, redis::Fields fields, std::chrono::milliseconds lease,
              std::uint64_t subject);
    void on_timer();
    void report_end(const Hold& hold, bool lost) const;
    void set_waiting(bool waiting);
    [[nodiscard]] bool hold_is_live() const { return hold_ && !hold_->lost_; }
    [[nodiscard]] redis::Instant deadline_after(const Answer& answer) const;
    /// Rounds down, so that entries that are due at about the same time share a script call.
    [[nodiscard]] static redis::Instant on_grid(redis::Instant from, redis::Span interval);

    Engine& engine_;
    std::shared_ptr<const Object> object_;
    std::shared_ptr<Hold> hold_;
    std::chrono::milliseconds lease_;
    std::uint64_t subject_;
    redis::Timer timer_;
    redis::Instant deadline_{};
    /// Kept only for an observer.
    redis::Instant held_since_{};
    redis::Instant last_reply_{};
    redis::Instant last_push_{};
    int replies_due_ = 0;
    bool recheck_due_ = false;
    bool waiting_ = false;
    bool retired_ = false;
};

} // namespace latchkey::engine
