#include <latchkey/guarded.hpp>

#include "sync/pool.hpp"

#include <latchkey/errors.hpp>

namespace latchkey::detail {
namespace {

/// The innermost of this thread's guards that own a permit.
thread_local const Guard* innermost = nullptr;

} // namespace

Guard::Guard(const Lockable& lock, Duration wait, const std::stop_token& stop) {
    if (lock.try_lock_for(wait, stop)) {
        lock_ = lock;
        lease_ = &lock.current_lease();
    }
}

Guard::Guard(const Semaphore& semaphore, Duration wait, const std::stop_token& stop)
    : semaphore_{semaphore}, outer_{innermost} {
    for (const Guard* guard = outer_; guard; guard = guard->outer_) {
        if (guard->semaphore_ == semaphore) {
            guard->check();
            lease_ = guard->lease_;
            return;
        }
    }
    permit_ = semaphore.try_acquire_for(wait, stop);
    if (permit_) {
        lease_ = &*permit_;
        innermost = this;
    }
}

Guard::~Guard() {
    if (lock_) {
        lock_->unlock();
    } else if (permit_) {
        innermost = outer_;
    }
}

void Guard::check() const {
    if (!lease_->valid()) {
        const sync::Lock& lock = lock_ ? lock_->state() : *semaphore_->pool_;
        throw LeaseLost{lock.object().describe(
            "the lease ended during a guarded call, so others may have run at the same time; "
            "check what the call did, and give it a longer lease")};
    }
}

} // namespace latchkey::detail
