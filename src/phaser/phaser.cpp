#include <latchkey/phaser.hpp>

#include "engine/errand.hpp"
#include "phaser/member.hpp"
#include "phaser/state.hpp"

#include <latchkey/client.hpp>

#include <utility>

namespace latchkey {

struct sync::Joining {
    using Raw = sync::Verdict;

    std::shared_ptr<const PhaserState> state;
    Duration timeout;
    std::shared_ptr<engine::Core> core = state->core;
    std::shared_ptr<const engine::Object> object = state->object;
    std::shared_ptr<Member> member{};

    std::shared_ptr<engine::Wait> start(engine::Engine& engine, Member::Done done) {
        return member = engine.start<Member>(state, timeout, std::move(done));
    }

    [[nodiscard]] std::optional<Registration> finish(const Raw& verdict) const {
        if (!verdict.passed) {
            return std::nullopt;
        }
        Registration registration;
        registration.phaser_ = state;
        registration.member_ = member;
        return registration;
    }
};

namespace {

struct Observation {
    using Raw = sync::Verdict;

    Observation(const sync::PhaserState& state, std::int64_t awaited, Duration patience)
        : core{state.core}, object{state.object}, phase{awaited}, timeout{patience} {
        sync::check_ordinal(*object, "a phase", phase);
    }

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<Raw> done) const {
        return engine.start<sync::Attendance>(
            sync::Agenda::repeating(object, sync::phaser_verbs::wait,
                                    redis::Fields{}.add("phase", phase),
                                    sync::phaser_verbs::forget),
            timeout, std::move(done));
    }

    static std::optional<Phase> finish(const Raw& verdict) { return sync::phase_of(verdict); }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    std::int64_t phase;
    Duration timeout;
};

engine::Answer call(const sync::PhaserState& state, const redis::Verb& verb,
                    std::initializer_list<std::string_view> expected) {
    return sync::request(state.core->engine(), state.object, verb, state.declaration, expected);
}

} // namespace

Phaser Client::phaser(std::string_view name, PhaserOptions options) const {
    auto object = core_->object("phaser", name);
    object->check_lease(options.lease);
    object->check_retention("keep", options.keep);
    if (options.parties) {
        object->check_count("the number of parties", *options.parties);
    }
    redis::Fields declaration;
    declaration.add("parties", options.parties)
        .add("hooked", static_cast<bool>(options.on_advance))
        .add("outlasts", !options.terminate_when_empty)
        .add("keep", options.keep);
    return Phaser{std::make_shared<const sync::PhaserState>(
        sync::PhaserState{.core = core_,
                          .object = std::move(object),
                          .options = std::move(options),
                          .declaration = std::move(declaration)})};
}

Phaser::Phaser(std::shared_ptr<const sync::PhaserState> state) noexcept
    : state_{std::move(state)} {}

Registration Phaser::join(const std::stop_token& stop) const {
    return join_for(Duration::forever(), stop).value(); // NOLINT(*-optional-access)
}

std::optional<Registration> Phaser::join_for(Duration timeout, const std::stop_token& stop) const {
    return engine::run(sync::Joining{.state = state_, .timeout = timeout}, stop);
}

Phase Phaser::wait(std::int64_t phase, const std::stop_token& stop) const {
    return wait_for(Duration::forever(), phase, stop).value(); // NOLINT(*-optional-access)
}

std::optional<Phase> Phaser::wait_for(Duration timeout, std::int64_t phase,
                                      const std::stop_token& stop) const {
    return engine::run(Observation{*state_, phase, timeout}, stop);
}

Operation<Registration> Phaser::async_join() const {
    return engine::untimed(sync::Joining{.state = state_, .timeout = Duration::forever()});
}

Operation<std::optional<Registration>> Phaser::async_join_for(Duration timeout) const {
    return engine::operation(sync::Joining{.state = state_, .timeout = timeout});
}

Operation<Phase> Phaser::async_wait(std::int64_t phase) const {
    return engine::untimed(Observation{*state_, phase, Duration::forever()});
}

Operation<std::optional<Phase>> Phaser::async_wait_for(Duration timeout, std::int64_t phase) const {
    return engine::operation(Observation{*state_, phase, timeout});
}

PhaserStatus Phaser::status() const {
    const auto answer = call(*state_, sync::phaser_verbs::status, {"open", "passed"});
    if (answer.is("passed")) {
        return {.phase = {.number = answer.number(1), .terminated = true}};
    }
    return {.phase = {.number = answer.number(1)},
            .registered = answer.number(2),
            .arrived = answer.number(2) - answer.number(3)};
}

void Phaser::terminate() const {
    call(*state_, sync::phaser_verbs::terminate, {"done"});
}

bool Phaser::reset() const {
    return call(*state_, sync::phaser_verbs::reset, {"done", "running"}).is("done");
}

const std::string& Phaser::name() const noexcept {
    return state_->object->name;
}

} // namespace latchkey
