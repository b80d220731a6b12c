#include <latchkey/guarded.hpp>

#include "engine/core.hpp"
#include "engine/hold.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/core.h>

namespace latchkey::detail {
namespace {

/// The innermost of this thread's guards that own a permit.
thread_local const Guard* innermost = nullptr;

} // namespace

Guard::Guard(const Mutex& mutex, Duration wait, const std::stop_token& stop) {
    if (mutex.try_lock_for(wait, stop)) {
        mutex_ = mutex;
        lease_ = &mutex.current_lease();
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
    if (mutex_) {
        mutex_->unlock();
    } else if (permit_) {
        innermost = outer_;
    }
}

void Guard::check() const {
    if (!lease_->valid()) {
        throw LeaseLost{fmt::format(
            "{} {} on {}: the lease ended during a guarded call, so others may have run at the "
            "same time; check what the call did, and give it a longer lease",
            mutex_ ? "mutex" : "semaphore", quote(mutex_ ? mutex_->name() : semaphore_->name()),
            engine::Core::hold_of(*lease_)->engine().settings().address)};
    }
}

} // namespace latchkey::detail
