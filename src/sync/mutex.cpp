#include <latchkey/mutex.hpp>

#include "sync/pool.hpp"

#include <latchkey/client.hpp>

#include <utility>

namespace latchkey {

Mutex Client::mutex(std::string_view name, const MutexOptions& options) const {
    return Mutex{std::make_shared<const sync::Pool>(
        core_, sync::Claim{.object = core_->object("mutex", name), .options = options})};
}

Mutex::Mutex(std::shared_ptr<const sync::Pool> pool) noexcept : Lockable{std::move(pool)} {}

const sync::Pool& Mutex::pool() const noexcept {
    return static_cast<const sync::Pool&>(state()); // NOLINT(*-static-cast-downcast)
}

bool Mutex::is_locked() const {
    return pool().available() == 0;
}

std::vector<Holder> Mutex::holders() const {
    return pool().holders();
}

bool Mutex::force_unlock() const {
    return pool().revoke();
}

const std::string& Mutex::name() const noexcept {
    return pool().object().name;
}

} // namespace latchkey
