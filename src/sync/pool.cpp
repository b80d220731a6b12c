#include "sync/pool.hpp"

#include "scripts/holds.hpp"
#include "sync/line.hpp"

#include <utility>

namespace latchkey::sync {
namespace {

constexpr redis::Verb available_verb{.script = &scripts::holds, .name = "available"};
constexpr redis::Verb holders_verb{.script = &scripts::holds, .name = "holders"};
constexpr redis::Verb revoke_verb{.script = &scripts::holds, .name = "revoke", .recorded = true};
constexpr redis::Verb resize_verb{.script = &scripts::holds, .name = "resize", .recorded = true};

engine::Answer call(const Pool& pool, const redis::Verb& verb, redis::Fields fields,
                    std::string_view expected) {
    auto answer = pool.core->engine().call(pool.claim.object, verb, std::move(fields));
    if (!answer.is(expected)) {
        std::rethrow_exception(pool.object().refusal(answer));
    }
    return answer;
}

} // namespace

std::shared_ptr<const Pool> Pool::make(std::shared_ptr<engine::Core> core, Claim claim) {
    claim.object->check_lease(claim.options.lease);
    if (claim.permits) {
        claim.object->check_count("the number of permits", *claim.permits);
    }
    return std::make_shared<const Pool>(Pool{.core = std::move(core), .claim = std::move(claim)});
}

std::optional<Lease> Pool::acquire(std::int64_t weight, Duration timeout,
                                   const std::stop_token& stop) const {
    object().check_count("the number of permits to take", weight);
    Claim weighted = claim;
    weighted.weight = weight;
    engine::Engine& engine = core->engine();
    Grant grant = engine.block<Grant>(object(), stop, [&](engine::Completion<Grant> done) {
        return start_acquire(engine, std::move(weighted), timeout, std::move(done));
    });
    return grant ? std::optional{core->lease(std::move(grant))} : std::nullopt;
}

std::int64_t Pool::available() const {
    return call(*this, available_verb, claim.declaration(), "available").number(1);
}

std::vector<Holder> Pool::holders() const {
    std::vector<Holder> holders;
    auto answer = call(*this, holders_verb, claim.declaration(), "holders");
    for (std::string& text : answer.lines) {
        const engine::Answer line{.text = std::move(text)};
        holders.push_back({.host = std::string{line.rest(5)},
                           .pid = line.number(4),
                           .since = std::chrono::system_clock::time_point{std::chrono::milliseconds{
                               line.number(2)}},
                           .token = static_cast<std::uint64_t>(line.number(1)),
                           .permits = line.number(3)});
    }
    return holders;
}

bool Pool::revoke() const {
    return call(*this, revoke_verb, claim.declaration(), "revoked").number(1) > 0;
}

void Pool::resize(std::optional<std::int64_t> permits) const {
    if (permits) {
        object().check_count("the number of permits", *permits, 0);
    }
    call(*this, resize_verb, claim.declaration().add("override", permits), "done");
}

} // namespace latchkey::sync
