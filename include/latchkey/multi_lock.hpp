#pragma once

#include <latchkey/lockable.hpp>

#include <memory>
#include <string>
#include <vector>

namespace latchkey {

/// The mutexes of several names as one lock. Made by `Client::multi_lock`, from at least one name;
/// their order and any repeats mean nothing. They may be on different shards of a cluster.
///
/// A caller gets all of them or none, and its timeout is for the whole. They are taken in the order
/// of their bytes, a round trip each, and those taken are kept while the next is awaited. So
/// multi-locks never deadlock with each other and never starve, but one that waits holds up others.
///
/// There is one `Lease`. It is lost when any name is, and then gives up the rest. Its token counts
/// for each name: higher than every earlier one, and lower than every later one, whether that came
/// from a `Mutex` or another multi-lock. A fixed lease starts when the last name has been taken.
///
/// A thread that has called `lock()` re-enters on any of the names. If it already holds some of
/// them and not as part of all, waiting could deadlock: `lock()` throws `Misuse`, and `try_lock()`
/// is false.
class MultiLock : public Lockable {
public:
    /// In the order in which they are taken.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    friend class Client;
    explicit MultiLock(std::shared_ptr<const sync::Lock> lock) noexcept;
};

} // namespace latchkey
