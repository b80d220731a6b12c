#pragma once

#include "engine/entry.hpp"

#include <memory>

namespace latchkey::jobs {

/// The claim to a run, and then its lease: the client's side of lua/runs.lua.
class Runner : public engine::Entry {
public:
    struct Verbs {
        redis::Verb claim;
        redis::Verb renew;
        redis::Verb finish;
        redis::Verb give_back;
    };

    Runner(engine::Engine& engine, std::shared_ptr<const engine::Object> object, Duration lease,
           const Verbs& verbs, redis::Fields claim);

    /// Leaves before the run has started, also if a grant is on its way.
    void give_back();

    /// Ends the lease and sends `verdict`. `done` gets the answer: `gone` if the lease was lost.
    void finish(engine::Completion<engine::Answer> done);

protected:
    virtual void on_granted(std::shared_ptr<engine::Hold> hold, const engine::Answer& grant) = 0;
    /// Any other answer to the claim.
    virtual void on_denied(const engine::Answer& answer) = 0;
    /// Called once, when the lease ends, for what the server is to record.
    [[nodiscard]] virtual redis::Fields verdict(bool intact) = 0;

    /// From then on, the lease is left to run out.
    void renew_until(redis::Instant limit) { renew_until_ = limit; }

private:
    void refresh() final;
    void on_answer(const engine::Answer& answer) final;
    void on_hold_ended(bool intact, engine::Completion<bool> confirm) final;
    void on_grant(const engine::Answer& grant);

    std::shared_ptr<const engine::Object> object_;
    const Verbs& verbs_;
    redis::Fields claim_;
    engine::Completion<engine::Answer> done_;
    redis::Instant renew_until_ = redis::never;
    bool confirming_ = false;
};

[[nodiscard]] constexpr Runner::Verbs runner_verbs(const redis::Script& script,
                                                   std::string_view claim) {
    return {.claim = {.script = &script, .name = claim, .grants = true},
            .renew = {.script = &script, .name = "renew"},
            .finish = {.script = &script, .name = "finish"},
            .give_back = {.script = &script, .name = "give_back"}};
}

} // namespace latchkey::jobs
