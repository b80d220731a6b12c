#include <latchkey/semaphore.hpp>

#include "engine/errand.hpp"
#include "sync/pool.hpp"

#include <latchkey/client.hpp>

#include <utility>

namespace latchkey {
namespace {

std::shared_ptr<const sync::Pool> semaphore_pool(const std::shared_ptr<engine::Core>& core,
                                                 std::string_view name,
                                                 std::optional<std::int64_t> permits,
                                                 const SemaphoreOptions& options) {
    return std::make_shared<const sync::Pool>(core,
                                              sync::Claim{.object = core->object("semaphore", name),
                                                          .options = options,
                                                          .kind = sync::Claim::Kind::semaphore,
                                                          .permits = permits});
}

sync::Acquisition take_permits(const std::shared_ptr<const sync::Pool>& pool, std::int64_t permits,
                               Duration timeout) {
    if (permits == 1) {
        return {pool, timeout};
    }
    pool->object().check_count("the number of permits to take", permits);
    sync::Claim claim = pool->claim;
    claim.weight = permits;
    return {std::make_shared<const sync::Pool>(pool->core, std::move(claim)), timeout};
}

} // namespace

Semaphore Client::semaphore(std::string_view name, std::int64_t permits,
                            const SemaphoreOptions& options) const {
    return Semaphore{semaphore_pool(core_, name, permits, options)};
}

Semaphore Client::semaphore(std::string_view name, const SemaphoreOptions& options) const {
    return Semaphore{semaphore_pool(core_, name, std::nullopt, options)};
}

Semaphore::Semaphore(std::shared_ptr<const sync::Pool> pool) noexcept : pool_{std::move(pool)} {}

Lease Semaphore::acquire(std::int64_t permits, const std::stop_token& stop) const {
    return try_acquire_for(Duration::forever(), permits, stop).value(); // NOLINT(*-optional-access)
}

std::optional<Lease> Semaphore::try_acquire(std::int64_t permits) const {
    return try_acquire_for(Duration{}, permits);
}

std::optional<Lease> Semaphore::try_acquire_for(Duration timeout, std::int64_t permits,
                                                const std::stop_token& stop) const {
    return engine::run(take_permits(pool_, permits, timeout), stop);
}

Operation<Lease> Semaphore::async_acquire(std::int64_t permits) const {
    return engine::untimed(take_permits(pool_, permits, Duration::forever()));
}

Operation<std::optional<Lease>> Semaphore::async_try_acquire_for(Duration timeout,
                                                                 std::int64_t permits) const {
    return engine::operation(take_permits(pool_, permits, timeout));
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
