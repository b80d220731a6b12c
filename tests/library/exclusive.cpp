#include "library/exclusive.hpp"

namespace latchkey::test {
namespace {

constexpr int capacity = 3;
constexpr int weight = 2;

} // namespace

Exclusive::Exclusive(std::string_view kind, const Client& client, std::string_view name,
                     const HoldOptions& options) {
    if (kind == "Mutex") {
        mutex_ = client.mutex(name, options);
    } else {
        semaphore_ = client.semaphore(name, capacity, options);
    }
}

Lease Exclusive::acquire(const std::stop_token& stop) const {
    return mutex_ ? mutex_->acquire(stop) : semaphore_->acquire(weight, stop);
}

std::optional<Lease> Exclusive::try_acquire() const {
    return mutex_ ? mutex_->try_acquire() : semaphore_->try_acquire(weight);
}

std::optional<Lease> Exclusive::try_acquire_for(Duration timeout,
                                                const std::stop_token& stop) const {
    return mutex_ ? mutex_->try_acquire_for(timeout, stop)
                  : semaphore_->try_acquire_for(timeout, weight, stop);
}

std::optional<Lease>
Exclusive::try_acquire_until(std::chrono::system_clock::time_point deadline) const {
    return mutex_ ? mutex_->try_acquire_until(deadline)
                  : semaphore_->try_acquire_until(deadline, weight);
}

std::vector<Holder> Exclusive::holders() const {
    return mutex_ ? mutex_->holders() : semaphore_->holders();
}

bool Exclusive::is_held_by(const Lease& lease) const {
    const auto all = holders();
    return all.size() == 1 && all.front().token == lease.token();
}

} // namespace latchkey::test
