#include <latchkey/client.hpp>

#include "engine/core.hpp"
#include "jobs/wire.hpp"
#include "scripts/remove.hpp"
#include "sync/pool.hpp"

#include <latchkey/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <thread>

namespace latchkey {
namespace inspect {
namespace {

constexpr redis::Script remove_script = scripts::remove.for_few_objects();
constexpr redis::Verb remove_verb{.script = &remove_script, .name = "remove", .recorded = true};

sync::Claim::Kind claim_kind(const engine::Object& object, const ObjectInfo& info) {
    const auto refuse = [&](std::string_view remedy) {
        return Misconfigured{object.describe(
            fmt::format("a {} cannot be unlocked; {}", to_string(info.kind), remedy))};
    };
    switch (info.kind) {
    case ObjectKind::semaphore:
        return sync::Claim::Kind::semaphore;
    case ObjectKind::election:
        return sync::Claim::Kind::election;
    case ObjectKind::latch:
    case ObjectKind::barrier:
        throw refuse("cancel it to end the waits");
    case ObjectKind::phaser:
        throw refuse("terminate it to end the waits");
    case ObjectKind::job:
    case ObjectKind::once:
        throw refuse("stop the process that runs it");
    default:
        return sync::Claim::Kind::mutex;
    }
}

} // namespace
} // namespace inspect

bool Client::force_unlock(std::string_view name) const {
    const auto info = describe(name, Detail::summary);
    if (!info) {
        return false;
    }
    auto object = core_->object("object", name);
    const auto kind = inspect::claim_kind(*object, *info);
    return sync::Pool{core_, {.object = std::move(object), .options = {}, .kind = kind}}.revoke();
}

// A definition that is still in the network could store a job anew, with ticks that have run since.
// So a job stays until any such definition has lapsed.
Removal Client::remove(std::string_view name) const {
    const auto object = core_->object("object", name);
    const auto ask = [&] {
        return core_->engine().call(object, inspect::remove_verb,
                                    redis::Fields{}.add("settling", jobs::definition_lifetime));
    };
    engine::Answer answer = ask();
    if (answer.is("settling")) {
        const std::chrono::milliseconds left{answer.number(1)};
        std::this_thread::sleep_for(std::min<Duration>(left, jobs::definition_lifetime).value() +
                                    std::chrono::milliseconds{10});
        answer = ask();
    }
    if (answer.is("in_use") || answer.is("settling")) {
        return Removal::in_use;
    }
    if (!answer.is("removed") && !answer.is("missing")) {
        std::rethrow_exception(object->refusal(answer));
    }
    return answer.is("removed") ? Removal::removed : Removal::missing;
}

} // namespace latchkey
