#include <latchkey/barrier.hpp>

#include "scripts/barrier.hpp"
#include "sync/attendance.hpp"
#include "sync/barrier_state.hpp"

#include <array>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

using sync::Verdict;

namespace barrier_verbs {
constexpr const redis::Script* script = &scripts::barrier;
constexpr redis::Verb arrive{.script = script, .name = "arrive", .perishable = true};
constexpr redis::Verb forget{.script = script, .name = "forget", .lazy = true};
/// `arrive`, for a party that the script's short cut can count.
constexpr redis::Verb meet{
    .script = script, .name = "meet", .perishable = true, .absorbs = &forget};
constexpr redis::Verb check{.script = script, .name = "check"};
constexpr redis::Verb count{.script = script, .name = "count"};
constexpr redis::Verb create{.script = script, .name = "create", .recorded = true};
constexpr redis::Verb cancel{.script = script, .name = "cancel", .recorded = true};
constexpr redis::Verb reset{.script = script, .name = "reset", .recorded = true};
} // namespace barrier_verbs

/// Far more than a barrier can pass, and exact in the server's Lua.
constexpr std::int64_t max_generation = std::int64_t{1} << 52U;

engine::Answer call(const sync::BarrierState& barrier, const redis::Verb& verb,
                    std::string_view expected) {
    return sync::expect(*barrier.object,
                        barrier.core->engine().call(barrier.object, verb, barrier.declaration),
                        {expected});
}

sync::Agenda agenda_for(const sync::BarrierState& barrier, const Party& party) {
    redis::Fields fields = barrier.declaration;
    fields.add("acts", static_cast<bool>(barrier.options.action))
        .add("generation", party.generation);
    if (!party.id.empty()) {
        barrier.object->check_id(party.id);
        fields.add("id", party.id);
    }
    if (party.generation && (*party.generation < 0 || *party.generation > max_generation)) {
        throw std::invalid_argument{barrier.object->describe(
            "a generation must be from 0 to 2^52, not " + std::to_string(*party.generation))};
    }
    const bool plain =
        party.id.empty() && !party.generation && !barrier.options.action && !barrier.options.once;
    return {.object = barrier.object,
            .lease = barrier.options.lease,
            .first = plain ? &barrier_verbs::meet : &barrier_verbs::arrive,
            .first_fields = std::move(fields),
            .again = &barrier_verbs::check,
            .again_fields = {},
            .forget = &barrier_verbs::forget};
}

Verdict run_action(const sync::BarrierState& barrier, engine::Engine& engine,
                   sync::Attendance& attendance, Lease lease, const std::stop_token& stop) {
    const auto report = [&](bool succeeded) {
        if (engine.inherited()) {
            throw LeaseLost{barrier.object->describe("the action belongs to the parent process")};
        }
        lease = {};
        // The action has run, so the report is made even if the caller is already stopping.
        return engine.block<Verdict>(
            *barrier.object, stop.stop_requested() ? std::stop_token{} : stop,
            [&](engine::Completion<Verdict> done) {
                return attendance.report(succeeded, stop.stop_requested(), std::move(done));
            });
    };
    try {
        barrier.options.action(lease);
    } catch (...) {
        try {
            report(false);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the action's error says more
        }
        throw;
    }
    return report(true);
}

} // namespace

std::shared_ptr<const sync::BarrierState>
sync::BarrierState::make(std::shared_ptr<engine::Core> core, std::string_view name,
                         std::optional<std::int64_t> parties, BarrierOptions options) {
    auto object = core->object("barrier", name);
    object->check_lease(options.lease);
    object->check_retention("ttl", options.ttl);
    redis::Fields declaration;
    if (parties) {
        object->check_count("the number of parties", *parties);
        declaration.add("parties", *parties).add("once", options.once).add("ttl", options.ttl);
    }
    if (options.on_leave) {
        constexpr std::array<std::string_view, 3> words{"break", "withdraw", "keep"};
        declaration.add("on_leave", words.at(static_cast<std::size_t>(*options.on_leave)));
    }
    return std::make_shared<const BarrierState>(
        BarrierState{.core = std::move(core),
                     .object = std::move(object),
                     .options = std::move(options),
                     .has_parties = parties.has_value(),
                     .declaration = std::move(declaration)});
}

Barrier::Barrier(std::shared_ptr<const sync::BarrierState> state) noexcept
    : state_{std::move(state)} {}

Arrival Barrier::arrive_and_wait(const Party& party, const std::stop_token& stop) const {
    return arrive_and_wait_for(Duration::forever(), party, stop)
        .value(); // NOLINT(*-optional-access)
}

std::optional<Arrival> Barrier::arrive_and_wait_for(Duration timeout, const Party& party,
                                                    const std::stop_token& stop) const {
    sync::Agenda agenda = agenda_for(*state_, party);
    engine::Engine& engine = state_->core->engine();
    // The engine keeps it from the call to act until the report is answered.
    sync::Attendance* attendance = nullptr;
    auto verdict =
        engine.block<Verdict>(*state_->object, stop, [&](engine::Completion<Verdict> done) {
            auto started =
                engine.start<sync::Attendance>(std::move(agenda), timeout, std::move(done));
            attendance = started.get();
            return started;
        });
    if (verdict.act) {
        verdict = run_action(*state_, engine, *attendance,
                             state_->core->lease(std::move(verdict.act)), stop);
    }
    return verdict.passed;
}

void Barrier::create() const {
    if (!state_->has_parties) {
        throw std::invalid_argument{state_->object->describe(
            "create() needs a handle with a number of parties; use client.barrier(name, parties)")};
    }
    call(*state_, barrier_verbs::create, "done");
}

void Barrier::cancel() const {
    call(*state_, barrier_verbs::cancel, "done");
}

void Barrier::reset() const {
    call(*state_, barrier_verbs::reset, "done");
}

std::int64_t Barrier::waiting() const {
    return call(*state_, barrier_verbs::count, "count").number(1);
}

const std::string& Barrier::name() const noexcept {
    return state_->object->name;
}

} // namespace latchkey
