#pragma once

#include "engine/engine.hpp"

#include <latchkey/errors.hpp>

namespace latchkey::engine {

/// For a wait whose last try has had no answer that it could use: the error to end with, or until
/// when to go on. A server that has just started is worth a short wait, as it is neither busy nor
/// away.
[[nodiscard]] inline Outcome<redis::Instant> overtime(const Engine& engine, const Object& object,
                                                      Duration lease) {
    const redis::Instant now = redis::Clock::now();
    const redis::Instant ripe = engine.grants_from(object, lease);
    if (ripe + engine.grace(object) / 2 <= now) {
        return engine.unavailable(object);
    }
    if (ripe - now < engine.settings().request_timeout) {
        return ripe + engine.grace(object);
    }
    return object.error<Unavailable>("the server has restarted, and leases from before may still "
                                     "be in use; try again in " +
                                     to_string(ripe - now) + ", or see min_uptime");
}

} // namespace latchkey::engine
