#include <latchkey/mutex.hpp>

#include "sync/ownership.hpp"
#include "sync/pool.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey {

Mutex::Mutex(std::shared_ptr<const sync::Pool> pool) noexcept : pool_{std::move(pool)} {}

Lease Mutex::acquire(const std::stop_token& stop) const {
    return try_acquire_for(Duration::forever(), stop).value(); // NOLINT(*-optional-access)
}

std::optional<Lease> Mutex::try_acquire() const {
    return try_acquire_for(Duration{});
}

std::optional<Lease> Mutex::try_acquire_for(Duration timeout, const std::stop_token& stop) const {
    if (timeout == Duration::forever() && held_by_this_thread()) {
        throw Misuse{pool_->object().describe(
            "this thread holds it through lock(), so acquire() would wait for ever; call lock() "
            "again, or use current_lease()")};
    }
    return pool_->acquire(1, timeout, stop);
}

void Mutex::lock(const std::stop_token& stop) const {
    static_cast<void>(try_lock_for(Duration::forever(), stop));
}

bool Mutex::try_lock() const {
    return try_lock_for(Duration{});
}

bool Mutex::try_lock_for(Duration timeout, const std::stop_token& stop) const {
    if (sync::Ownership* const own = sync::find_ownership(*pool_)) {
        if (!own->lease.valid()) {
            throw LeaseLost{pool_->object().describe(
                "this thread's lease was lost, so it cannot re-enter; unlock it and start again")};
        }
        ++own->depth;
        return true;
    }
    std::optional<Lease> lease = pool_->acquire(1, timeout, stop);
    if (!lease) {
        return false;
    }
    sync::add_ownership(*pool_, std::move(*lease));
    return true;
}

void Mutex::unlock() const {
    if (!sync::reduce_ownership(*pool_)) {
        throw Misuse{pool_->object().describe(
            "this thread does not hold it; unlock on the thread that locked, or use acquire(), "
            "whose lease any thread may release")};
    }
}

const Lease& Mutex::current_lease() const {
    const sync::Ownership* const own = sync::find_ownership(*pool_);
    if (own == nullptr) {
        throw Misuse{pool_->object().describe("this thread does not hold it; call lock() first")};
    }
    return own->lease;
}

bool Mutex::held_by_this_thread() const {
    const sync::Ownership* const own = sync::find_ownership(*pool_);
    return own != nullptr && own->lease.valid();
}

bool Mutex::is_locked() const {
    return pool_->available() == 0;
}

std::vector<Holder> Mutex::holders() const {
    return pool_->holders();
}

bool Mutex::force_unlock() const {
    return pool_->revoke();
}

const std::string& Mutex::name() const noexcept {
    return pool_->object().name;
}

} // namespace latchkey
