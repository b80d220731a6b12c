#include "sync/lookout.hpp"

#include "engine/deadline.hpp"
#include "engine/entry.hpp"
#include "scripts/holds.hpp"

#include <utility>

namespace latchkey::sync {
namespace {

constexpr redis::Verb leader_verb{.script = &scripts::holds, .name = "leader"};
constexpr redis::Verb unwatch_verb{.script = &scripts::holds, .name = "unwatch"};

std::optional<Leader> leader_in(const engine::Answer& answer) {
    if (answer.lines.size() < 2) {
        return std::nullopt;
    }
    Holder holder = read_holder({.text = answer.lines[0]});
    return Leader{.value = answer.lines[1],
                  .term = holder.token,
                  .host = std::move(holder.host),
                  .pid = holder.pid,
                  .since = holder.since};
}

/// A watcher's record. All have the same lease, so the server's list of them is in order of expiry.
class Lookout final : public engine::Entry, public engine::Wait {
public:
    Lookout(engine::Engine& engine, const Claim& election, std::uint64_t term, Duration timeout,
            engine::Completion<std::optional<Leader>> done)
        : Entry{engine, election.object, default_lease},
          fields_{election.declaration().add("known", static_cast<std::int64_t>(term))},
          term_{term}, done_{std::move(done)},
          deadline_{engine, *this, timeout, [this](const auto& error) { leave(error); }} {}

    void stop() override {
        if (done_) {
            leave(engine::Engine::stopped(object()));
        }
    }

private:
    void refresh() override { ask(leader_verb, fields_); }

    void on_answer(const engine::Answer& answer) override {
        std::optional<Leader> leader = leader_in(answer);
        if (answer.pushed) {
            recheck();
        } else if (!answer.is("leader")) {
            finish(object().refusal(answer));
        } else if ((leader ? leader->term : 0) != term_) {
            finish(std::move(leader));
        } else if (deadline_.passed()) {
            leave(std::move(leader));
        } else {
            keep_waiting(std::chrono::milliseconds{answer.number(1)});
        }
    }

    void on_error(std::exception_ptr error) override { leave(std::move(error)); }
    void on_hold_ended(bool /*intact*/, engine::Completion<bool> /*confirm*/) override {}

    void leave(engine::Outcome<std::optional<Leader>> outcome) {
        engine().submit(farewell(unwatch_verb));
        finish(std::move(outcome));
    }

    void finish(engine::Outcome<std::optional<Leader>> outcome) {
        deadline_.cancel();
        retire();
        std::exchange(done_, nullptr)(std::move(outcome));
    }

    redis::Fields fields_;
    std::uint64_t term_;
    engine::Completion<std::optional<Leader>> done_;
    engine::Deadline deadline_;
};

} // namespace

std::optional<Leader> read_leader(const Pool& election) {
    return leader_in(election.call(leader_verb, election.claim.declaration(), "leader"));
}

std::shared_ptr<engine::Wait> start_lookout(engine::Engine& engine, const Claim& election,
                                            std::uint64_t term, Duration timeout,
                                            engine::Completion<std::optional<Leader>> done) {
    return engine.start<Lookout>(election, term, timeout, std::move(done));
}

} // namespace latchkey::sync
