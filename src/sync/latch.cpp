#include <latchkey/latch.hpp>

#include "engine/errand.hpp"
#include "scripts/latch.hpp"
#include "sync/attendance.hpp"
#include "sync/latch_state.hpp"
#include "sync/latch_waiter.hpp"

#include <latchkey/limits.hpp>

#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

namespace latch_verbs {
constexpr const redis::Script* script = &scripts::latch;
constexpr redis::Verb wait{.script = script, .name = "wait"};
constexpr redis::Verb forget{.script = script, .name = "forget", .lazy = true};
constexpr redis::Verb create{.script = script, .name = "create"};
constexpr redis::Verb count{.script = script, .name = "count"};
constexpr redis::Verb armed{.script = script, .name = "armed"};
constexpr redis::Verb count_down{.script = script, .name = "count_down", .recorded = true};
constexpr redis::Verb arm{.script = script, .name = "arm", .recorded = true};
constexpr redis::Verb cancel{.script = script, .name = "cancel", .recorded = true};
} // namespace latch_verbs

redis::Fields declaration(const sync::LatchState& latch) {
    return latch.declaration;
}

engine::Answer call(const sync::LatchState& latch, const redis::Verb& verb,
                    const redis::Fields& fields, std::initializer_list<std::string_view> expected) {
    return sync::request(latch.core->engine(), latch.object, verb, fields, expected);
}

struct LatchWait {
    using Raw = sync::Verdict;

    std::shared_ptr<const sync::LatchState> latch;
    Duration timeout;
    std::shared_ptr<engine::Core> core = latch->core;
    std::shared_ptr<const engine::Object> object = latch->object;

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<Raw> done) const {
        return engine.start<sync::LatchWaiter>(sync::Agenda::repeating(object, latch_verbs::wait,
                                                                       latch->declaration,
                                                                       latch_verbs::forget),
                                               timeout, std::move(done));
    }

    static bool finish(const Raw& verdict) { return verdict.passed.has_value(); }
};

} // namespace

std::shared_ptr<const sync::LatchState> sync::LatchState::make(std::shared_ptr<engine::Core> core,
                                                               std::string_view name,
                                                               std::optional<std::int64_t> count,
                                                               const LatchOptions& options) {
    auto object = core->object("latch", name);
    if (count) {
        object->check_count("the count", *count);
    }
    object->check_retention("keep", options.keep);
    if (options.ttl) {
        object->check_retention("ttl", *options.ttl);
    }
    return std::make_shared<const LatchState>(LatchState{
        .core = std::move(core),
        .object = std::move(object),
        .has_count = count.has_value(),
        .declaration =
            redis::Fields{}.add("count", count).add("keep", options.keep).add("ttl", options.ttl)});
}

Latch::Latch(std::shared_ptr<const sync::LatchState> state) noexcept : state_{std::move(state)} {}

void Latch::create() const {
    if (!state_->has_count) {
        throw std::invalid_argument{state_->object->describe(
            "create() needs a handle with a count; use client.latch(name, count)")};
    }
    call(*state_, latch_verbs::create, declaration(*state_), {"done"});
}

void Latch::count_down(std::int64_t amount) const {
    state_->object->check_count("the amount to count down", amount);
    call(*state_, latch_verbs::count_down, declaration(*state_).add("amount", amount),
         {"counted", "ignored"});
}

bool Latch::count_down_once(std::string_view id) const {
    state_->object->check_id(id);
    return call(*state_, latch_verbs::count_down,
                declaration(*state_).add("amount", 1).add("id", id), {"counted", "ignored"})
        .is("counted");
}

void Latch::wait(const std::stop_token& stop) const {
    static_cast<void>(wait_for(Duration::forever(), stop));
}

bool Latch::try_wait() const {
    return call(*state_, latch_verbs::wait, declaration(*state_).add("leave", true),
                {"passed", "left"})
        .is("passed");
}

bool Latch::wait_for(Duration timeout, const std::stop_token& stop) const {
    return engine::run(LatchWait{.latch = state_, .timeout = timeout}, stop);
}

Operation<void> Latch::async_wait() const {
    return engine::untimed(LatchWait{.latch = state_, .timeout = Duration::forever()});
}

Operation<bool> Latch::async_wait_for(Duration timeout) const {
    return engine::operation(LatchWait{.latch = state_, .timeout = timeout});
}

std::int64_t Latch::count() const {
    return call(*state_, latch_verbs::count, declaration(*state_), {"count"}).number(1);
}

std::optional<std::int64_t> Latch::armed_count() const {
    const auto answer = call(*state_, latch_verbs::armed, {}, {"armed", "unarmed"});
    return answer.is("armed") ? std::optional{answer.number(1)} : std::nullopt;
}

bool Latch::try_set_count(std::int64_t count) const {
    state_->object->check_count("the count", count);
    return call(*state_, latch_verbs::arm, declaration(*state_).add("to", count),
                {"done", "counting"})
        .is("done");
}

void Latch::cancel() const {
    call(*state_, latch_verbs::cancel, declaration(*state_), {"done"});
}

const std::string& Latch::name() const noexcept {
    return state_->object->name;
}

} // namespace latchkey
