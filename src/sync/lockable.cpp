#include <latchkey/lockable.hpp>

#include "engine/errand.hpp"
#include "sync/lock.hpp"
#include "sync/ownership.hpp"

#include <latchkey/errors.hpp>

#include <utility>

namespace latchkey {

Lockable::Lockable(std::shared_ptr<const sync::Lock> lock) noexcept : lock_{std::move(lock)} {}

Lease Lockable::acquire(const std::stop_token& stop) const {
    return try_acquire_for(Duration::forever(), stop).value(); // NOLINT(*-optional-access)
}

std::optional<Lease> Lockable::try_acquire() const {
    return try_acquire_for(Duration{});
}

std::optional<Lease> Lockable::try_acquire_for(Duration timeout,
                                               const std::stop_token& stop) const {
    if (timeout == Duration::forever()) {
        const sync::Ownership* const own = sync::find_ownership(*lock_);
        if (own != nullptr && own->lease.valid()) {
            throw Misuse{lock_->object().describe(
                "this thread holds it through lock(), so acquire() could wait for ever; call "
                "lock() again, or use current_lease()")};
        }
    }
    return engine::run(sync::Acquisition{lock_, timeout}, stop);
}

Operation<Lease> Lockable::async_acquire() const {
    return engine::untimed(sync::Acquisition{lock_, Duration::forever()});
}

Operation<std::optional<Lease>> Lockable::async_try_acquire_for(Duration timeout) const {
    return engine::operation(sync::Acquisition{lock_, timeout});
}

void Lockable::lock(const std::stop_token& stop) const {
    static_cast<void>(try_lock_for(Duration::forever(), stop));
}

bool Lockable::try_lock() const {
    return try_lock_for(Duration{});
}

bool Lockable::try_lock_for(Duration timeout, const std::stop_token& stop) const {
    sync::Ownership* const own = sync::find_ownership(*lock_);
    if (own == nullptr) {
        std::optional<Lease> lease = engine::run(sync::Acquisition{lock_, timeout}, stop);
        if (lease) {
            sync::add_ownership(lock_, std::move(*lease));
        }
        return lease.has_value();
    }
    if (!own->lease.valid()) {
        throw LeaseLost{lock_->object().describe(
            "this thread's lease was lost, so it cannot re-enter; unlock it and start again")};
    }
    if (own->covers(*lock_)) {
        ++own->depth(*lock_);
        return true;
    }
    if (timeout <= Duration{}) {
        return false;
    }
    throw Misuse{lock_->object().describe(
        !own->is_exclusive()
            ? "this thread holds it shared, and an upgrade would wait for itself; "
              "unlock it first, or lock it exclusively from the start and downgrade"
            : "this thread holds some of these names, and waiting for the rest could "
              "deadlock; take them all with one multi-lock")};
}

void Lockable::unlock() const {
    if (!sync::reduce_ownership(*lock_)) {
        throw Misuse{lock_->object().describe(
            "this thread does not hold it; unlock on the thread that locked, or use acquire(), "
            "whose lease any thread may release")};
    }
}

const Lease& Lockable::current_lease() const {
    const sync::Ownership* const own = sync::find_ownership(*lock_);
    if (own == nullptr || !own->covers(*lock_)) {
        throw Misuse{lock_->object().describe("this thread does not hold it; call lock() first")};
    }
    return own->lease;
}

bool Lockable::held_by_this_thread() const {
    const sync::Ownership* const own = sync::find_ownership(*lock_);
    return own != nullptr && own->covers(*lock_) && own->lease.valid();
}

} // namespace latchkey
