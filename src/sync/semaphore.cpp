#include <latchkey/semaphore.hpp>

#include "sync/pool.hpp"

#include <utility>

namespace latchkey {

Semaphore::Semaphore(std::shared_ptr<const sync::Pool> pool) noexcept : pool_{std::move(pool)} {}

Lease Semaphore::acquire(std::int64_t permits, const std::stop_token& stop) const {
    return try_acquire_for(Duration::forever(), permits, stop).value(); // NOLINT(*-optional-access)
}

std::optional<Lease> Semaphore::try_acquire(std::int64_t permits) const {
    return try_acquire_for(Duration{}, permits);
}

std::optional<Lease> Semaphore::try_acquire_for(Duration timeout, std::int64_t permits,
                                                const std::stop_token& stop) const {
    return pool_->acquire(permits, timeout, stop);
}

std::int64_t Semaphore::available() const {
    return pool_->available();
}

std::vector<Holder> Semaphore::holders() const {
    return pool_->holders();
}

void Semaphore::set_permits(std::int64_t permits) const {
    pool_->resize(permits);
}

void Semaphore::reset_permits() const {
    pool_->resize(std::nullopt);
}

const std::string& Semaphore::name() const noexcept {
    return pool_->object().name;
}

bool Semaphore::operator==(const Semaphore& other) const noexcept {
    return pool_->core == other.pool_->core && name() == other.name();
}

} // namespace latchkey
