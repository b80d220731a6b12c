#include <latchkey/barrier.hpp>

#include "engine/errand.hpp"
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
constexpr redis::Script bounded = scripts::barrier.for_few_objects();
constexpr const redis::Script* script = &bounded;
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

engine::Answer call(const sync::BarrierState& barrier, const redis::Verb& verb,
                    std::string_view expected) {
    return sync::request(barrier.core->engine(), barrier.object, verb, barrier.declaration,
                         {expected});
}

sync::Agenda agenda_for(const sync::BarrierState& barrier, const Party& party) {
    redis::Fields fields = barrier.declaration;
    fields.add("acts", static_cast<bool>(barrier.options.action))
        .add("generation", party.generation);
    if (!party.id.empty()) {
        fields.add("id", party.id);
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

struct Meeting {
    using Raw = Verdict;

    Meeting(std::shared_ptr<const sync::BarrierState> state, Duration patience, Party who)
        : core{state->core}, object{state->object}, barrier{std::move(state)}, timeout{patience},
          party{std::move(who)} {
        if (!party.id.empty()) {
            object->check_id(party.id);
        }
        if (party.generation) {
            sync::check_ordinal(*object, "a generation", *party.generation);
        }
    }

    std::shared_ptr<engine::Wait> start(engine::Engine& engine, engine::Completion<Verdict> done) {
        auto started =
            engine.start<sync::Attendance>(agenda_for(*barrier, party), timeout, std::move(done));
        attendance = started.get();
        return started;
    }

    static std::shared_ptr<engine::Hold> call_to_act(const Verdict& verdict) { return verdict.act; }
    void act(const Verdict& /*call*/, const Lease& lease) const { barrier->options.action(lease); }
    std::shared_ptr<engine::Wait> report(engine::Engine& /*engine*/, bool succeeded, bool hurried,
                                         engine::Completion<Verdict> done) const {
        return attendance->report(succeeded, hurried, std::move(done));
    }

    static std::optional<Arrival> finish(const Verdict& verdict) { return verdict.passed; }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    std::shared_ptr<const sync::BarrierState> barrier;
    Duration timeout;
    Party party;
    /// The engine keeps it from the call to act until the report is answered.
    sync::Attendance* attendance = nullptr;
};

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
        declaration.add("on_leave", words.at(std::to_underlying(*options.on_leave)));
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
    return engine::run(Meeting{state_, timeout, party}, stop);
}

Operation<Arrival> Barrier::async_arrive_and_wait(const Party& party) const {
    return engine::untimed(Meeting{state_, Duration::forever(), party});
}

Operation<std::optional<Arrival>> Barrier::async_arrive_and_wait_for(Duration timeout,
                                                                     const Party& party) const {
    return engine::operation(Meeting{state_, timeout, party});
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
