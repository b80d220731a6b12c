#pragma once

#include "engine/entry.hpp"
#include "sync/claim.hpp"

#include <list>
#include <memory>

namespace latchkey::sync {

class Line;

/// One request on the server, made for a `Line`: first a place in the queue, then a turn. A turn
/// serves the line's waiters one after another, each with a token that the server reserved for it.
class Ticket final : public engine::Entry {
public:
    Ticket(engine::Engine& engine, std::shared_ptr<Line> line);

    /// Gives up a place, or a grant that is on its way.
    void cancel();

    /// The ticket whose turn this is, or null if the hold has ended or is of another kind.
    [[nodiscard]] static Ticket* behind(const engine::Hold& hold);

    /// Makes the holder a reader. The request is repeated with each renewal, so it cannot be lost.
    void downgrade();
    /// Makes the hold end one lease from now.
    void stop_renewing();

    /// Its place among the line's tickets that are not granted yet.
    std::list<Ticket*>::iterator position; // NOLINT(*-non-private-member-*)

private:
    void refresh() override;
    void on_answer(const engine::Answer& answer) override;
    void on_error(std::exception_ptr error) override;
    void on_hold_ended(bool intact, engine::Completion<bool> confirm) override;

    void on_renewal(const engine::Answer& answer);
    void on_grant(const engine::Answer& grant);
    [[nodiscard]] std::exception_ptr refusal(const engine::Answer& answer) const;

    std::shared_ptr<Line> line_;
    std::int64_t granted_token_ = 0;
    redis::Instant turn_ends_{};
    redis::Instant renew_until_ = redis::never;
    int holds_left_ = 0;
    bool renews_;
    bool downgraded_ = false;
    bool was_queued_ = false;
    bool confirming_ = false;
};

} // namespace latchkey::sync
