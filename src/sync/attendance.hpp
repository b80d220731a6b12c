#pragma once

#include "engine/entry.hpp"
#include "engine/wait.hpp"

#include <latchkey/barrier.hpp>

#include <memory>
#include <optional>
#include <string_view>

namespace latchkey::sync {

/// How a wait at a latch, barrier or phaser ended, short of an error. Neither is set after a
/// timeout.
struct Verdict {
    std::optional<Arrival> passed{};
    /// The party is to run the action under this hold, and then call `report`.
    std::shared_ptr<engine::Hold> act{};
};

/// The requests of one party, which are all that differs between the primitives.
struct Agenda {
    std::shared_ptr<const engine::Object> object;
    Duration lease;
    const redis::Verb* first;
    redis::Fields first_fields;
    const redis::Verb* again;
    redis::Fields again_fields;
    const redis::Verb* forget;

    /// For a waiter that asks the same each time, and whose death harms nobody.
    [[nodiscard]] static Agenda repeating(std::shared_ptr<const engine::Object> object,
                                          const redis::Verb& wait, const redis::Fields& fields,
                                          const redis::Verb& forget);
};

/// Throws `std::invalid_argument` for what cannot be the number of a generation or a phase.
void check_ordinal(const engine::Object& object, std::string_view what, std::int64_t number);

/// What an answer that ends a wait stands for.
[[nodiscard]] engine::Outcome<Verdict> read_verdict(const engine::Object& object,
                                                    const engine::Answer& answer);

/// A request that is not a wait. Throws what its answer stands for, unless that is one of those
/// expected.
engine::Answer request(engine::Engine& engine, const std::shared_ptr<const engine::Object>& object,
                       const redis::Verb& verb, const redis::Fields& fields,
                       std::initializer_list<std::string_view> expected);

/// One party's wait for its verdict. A timeout or a stop is only a request to leave: the server
/// decides between that and the verdict, so that all parties agree on it.
class Attendance : public engine::Entry, public engine::Wait {
public:
    Attendance(engine::Engine& engine, Agenda agenda, Duration timeout,
               engine::Completion<Verdict> done);

    void stop() override;

    /// Says how the action went, and waits on for the verdict; if `hurried`, not through an outage.
    std::shared_ptr<Wait> report(bool succeeded, bool hurried, engine::Completion<Verdict> done);

    /// Ends a wait that is under way, with no word from the server.
    void conclude(engine::Outcome<Verdict> outcome);

protected:
    void refresh() override;
    void on_answer(const engine::Answer& answer) override;

    /// Holds what `grant` gives, and stops the clock. Null if it has to be confirmed first.
    [[nodiscard]] std::shared_ptr<engine::Hold> take_up(const engine::Answer& grant);
    void complete(engine::Outcome<Verdict> outcome);

private:
    void on_error(std::exception_ptr error) override;
    void on_hold_ended(bool intact, engine::Completion<bool> confirm) override;

    void on_waiting(const engine::Answer& answer);
    void on_call_to_act(const engine::Answer& answer);
    void on_deadline();
    void leave(std::string_view cause);
    void finish(engine::Outcome<Verdict> outcome);
    [[nodiscard]] bool stopping() const { return leaving_ == "stopped"; }

    Agenda agenda_;
    engine::Completion<Verdict> done_;
    redis::Timer deadline_;
    /// A latch's arming, once known.
    std::optional<std::int64_t> round_;
    std::optional<std::string_view> leaving_;
    std::optional<std::string_view> acted_;
    bool timed_;
    bool asked_ = false;
    bool acting_ = false;
    bool action_intact_ = false;
};

} // namespace latchkey::sync
