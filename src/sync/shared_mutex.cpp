#include <latchkey/shared_mutex.hpp>

#include "sync/pool.hpp"
#include "sync/ticket.hpp"

#include <latchkey/client.hpp>

#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

std::shared_ptr<const sync::Pool> readers_of(const sync::Pool& writers) {
    sync::Claim claim = writers.claim;
    claim.weight = 0;
    claim.alone = true;
    return std::make_shared<const sync::Pool>(writers.core, std::move(claim));
}

/// A hold that has ended no longer knows what it was for, and is harmless.
bool is_foreign(engine::Hold& hold, const sync::Pool& pool) {
    engine::Engine& engine = pool.core->engine();
    if (&hold.engine() != &engine) {
        return !hold.inherited();
    }
    const redis::Loop::Guard guard{engine.loop()};
    const sync::Ticket* const ticket = sync::Ticket::behind(hold);
    if (ticket == nullptr) {
        return hold.remaining() > redis::Span::zero();
    }
    return ticket->object().text != pool.object().text ||
           ticket->object().kind != pool.object().kind;
}

} // namespace

SharedMutex Client::shared_mutex(std::string_view name, const MutexOptions& options) const {
    return SharedMutex{mutex(name, options)};
}

SharedMutex::SharedMutex(const Mutex& exclusive) : Mutex{exclusive}, shared_{readers_of(pool())} {}

void SharedMutex::downgrade(Lease& lease) const {
    engine::Hold* const hold = engine::Core::hold_of(lease);
    if (hold == nullptr || is_foreign(*hold, pool())) {
        throw std::invalid_argument{pool().object().describe(
            "the lease is not one of its own; downgrade what its acquire() returned")};
    }
    sync::downgrade(*hold);
}

} // namespace latchkey
