#include "sync/pool.hpp"

#include "scripts/holds.hpp"
#include "sync/line.hpp"
#include "sync/ticket.hpp"

#include <utility>

namespace latchkey::sync {
namespace {

constexpr redis::Verb available_verb{.script = &scripts::holds, .name = "available"};
constexpr redis::Verb holders_verb{.script = &scripts::holds, .name = "holders"};
constexpr redis::Verb revoke_verb{.script = &scripts::holds, .name = "revoke", .recorded = true};
constexpr redis::Verb resize_verb{.script = &scripts::holds, .name = "resize", .recorded = true};

} // namespace

Holder read_holder(const engine::Answer& line) {
    return {.host = std::string{line.host(5)},
            .pid = line.number(4),
            .since =
                std::chrono::system_clock::time_point{std::chrono::milliseconds{line.number(2)}},
            .token = static_cast<std::uint64_t>(line.number(1)),
            .permits = line.number(3),
            .shared = line.number(3) == 0,
            .label = std::string{line.label(5)}};
}

void downgrade(engine::Hold& hold) {
    if (!hold.inherited()) {
        const redis::Loop::Guard guard{hold.engine().loop()};
        if (Ticket* const ticket = Ticket::behind(hold)) {
            ticket->downgrade();
        }
    }
}

Pool::Pool(std::shared_ptr<engine::Core> its_core, Claim its_claim)
    : Lock{std::move(its_core)}, claim{std::move(its_claim)} {
    claim.object->check_lease(claim.options.lease);
    if (claim.permits) {
        claim.object->check_count("the number of permits", *claim.permits);
    }
}

std::shared_ptr<engine::Wait> Pool::start(engine::Engine& engine, Duration timeout,
                                          engine::Completion<Grant> done) const {
    return start_acquire(engine, claim, timeout, std::move(done));
}

engine::Answer Pool::call(const redis::Verb& verb, const redis::Fields& fields,
                          std::string_view expected) const {
    auto answer = core->engine().call(claim.object, verb, fields);
    if (!answer.is(expected)) {
        std::rethrow_exception(object().refusal(answer));
    }
    return answer;
}

std::int64_t Pool::available() const {
    return call(available_verb, claim.declaration(), "available").number(1);
}

// They come in the order of their tokens, and a page may repeat some.
std::vector<Holder> Pool::holders() const {
    std::vector<Holder> holders;
    std::optional<std::string> next;
    do {
        auto page = call(holders_verb, claim.declaration().add("from", next), "holders");
        for (std::string& text : page.lines) {
            Holder holder = read_holder({.text = std::move(text)});
            if (holders.empty() || holder.token > holders.back().token) {
                holders.push_back(std::move(holder));
            }
        }
        next = page.word(1);
    } while (!next->empty());
    return holders;
}

bool Pool::revoke() const {
    return call(revoke_verb, claim.declaration(), "revoked").number(1) > 0;
}

void Pool::resize(std::optional<std::int64_t> permits) const {
    if (permits) {
        object().check_count("the number of permits", *permits, 0);
    }
    call(resize_verb, claim.declaration().add("override", permits), "done");
}

} // namespace latchkey::sync
