#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/limits.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

namespace latchkey {

namespace engine {
class Core;
class Hold;
} // namespace engine

/// One hold of a lock or of permits. It is tied to no thread and no handle, and keeps its client's
/// connection alive. The const members may be called from several threads at once.
///
/// A lease is lost when it could not be renewed in time, when a fixed lease runs out, or when it is
/// forced. The holder learns of that before anyone else is granted. What no library can prevent is
/// a process that pauses between `valid()` and its next step: give `token()` to whatever you write
/// to, and have it refuse tokens lower than the highest it has seen.
///
/// In a forked child an inherited lease is invalid and releases nothing.
class [[nodiscard]] Lease {
public:
    /// Holds nothing.
    Lease() = default;
    Lease(Lease&& other) noexcept = default;
    Lease& operator=(Lease&& other) noexcept;
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    /// Sends the release without waiting for the reply. It is not lost at a normal exit.
    ~Lease();

    /// The fencing token: unique, below 2^53, and higher than every earlier one for this name.
    /// Where several can hold at once, "earlier" is by the server's grants: threads of one client
    /// that pass a permit on use tokens that were reserved up to 5 ms before.
    [[nodiscard]] std::uint64_t token() const noexcept;

    /// A local check with no I/O. Once false, false for ever.
    [[nodiscard]] bool valid() const noexcept;

    /// How long the lease stays valid if no further renewal succeeds; zero once it is not valid.
    [[nodiscard]] std::chrono::nanoseconds remaining() const noexcept;

    /// Stopped when the lease is lost, and not when it is released. Stop callbacks run on a thread
    /// of the client that does nothing else. After `force_unlock()`, the next holder is admitted
    /// once they have returned or the lease has run out.
    [[nodiscard]] std::stop_token stop_token() const;

    /// Releases and waits for the server. True if the lease was held throughout; a second call
    /// gives the same answer. If the server does not answer within the request timeout, the local
    /// check decides, and the release is still sent when the server is back.
    bool release();

private:
    friend class engine::Core;
    Lease(std::shared_ptr<engine::Core> core, std::shared_ptr<engine::Hold> hold) noexcept;

    std::shared_ptr<engine::Core> core_;
    std::shared_ptr<engine::Hold> hold_;
};

/// Who holds a lock or permits, as the server sees it.
struct Holder {
    std::string host;
    std::int64_t pid = 0;
    /// On the server's clock.
    std::chrono::system_clock::time_point since;
    /// While threads of one client pass a lock among themselves, the first token of their turn.
    std::uint64_t token = 0;
    std::int64_t permits = 1;
    /// It is a reader of a `SharedMutex`, and its `permits` are 0.
    bool shared = false;
    /// Its `ClientOptions::label`, as `printable` gives it.
    std::string label{};
};

/// How a lock or permits are held.
struct HoldOptions {
    /// How long a dead holder blocks others. A living one loses its lease when it cannot reach the
    /// server for about two thirds of this, so a short lease trades safety of work for quick
    /// recovery.
    Duration lease = default_lease;

    /// False makes `lease` a hard limit: it is lost at that age even if the holder still works.
    bool renew = true;

    /// Waiters never starve. True serves them in strict order of arrival across all processes, at
    /// the price of a round trip for each hand-over, and of waiting out a dead waiter's lease.
    bool fair = false;
};

} // namespace latchkey
