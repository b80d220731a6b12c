#pragma once

#include <latchkey/lease.hpp>
#include <latchkey/lockable.hpp>

#include <memory>
#include <string>
#include <vector>

namespace latchkey {

namespace sync {
struct Pool;
}

using MutexOptions = HoldOptions;

/// A lock shared by every process that uses the same server and name. Made by `Client::mutex`.
/// `Lockable` has the ways to take it.
class Mutex : public Lockable {
public:
    /// True if anyone holds it, a reader of the `SharedMutex` of this name included.
    [[nodiscard]] bool is_locked() const;
    [[nodiscard]] std::vector<Holder> holders() const;

    /// Tells each holder that its lease is lost, and admits the next waiter once they have
    /// acknowledged that or expired. Does not wait for either. False if nobody held it.
    bool force_unlock() const; // NOLINT(modernize-use-nodiscard)

    [[nodiscard]] const std::string& name() const noexcept;

private:
    friend class Client;
    friend class SharedMutex;
    explicit Mutex(std::shared_ptr<const sync::Pool> pool) noexcept;

    [[nodiscard]] const sync::Pool& pool() const noexcept;
};

} // namespace latchkey
