#pragma once

#include <latchkey/barrier.hpp>
#include <latchkey/client_options.hpp>
#include <latchkey/diagnosis.hpp>
#include <latchkey/election.hpp>
#include <latchkey/inspect.hpp>
#include <latchkey/latch.hpp>
#include <latchkey/multi_lock.hpp>
#include <latchkey/mutex.hpp>
#include <latchkey/once.hpp>
#include <latchkey/phaser.hpp>
#include <latchkey/redisson.hpp>
#include <latchkey/semaphore.hpp>
#include <latchkey/shared_mutex.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey {

/// The way to one server. Thread-safe; make one per process and share it. Copies are the same
/// client. It connects on first use, and its threads and connections do not grow with the number
/// of names, holds or waiters.
///
/// Handles and leases keep the client alive, so it may be destroyed before them. In a forked child
/// it reconnects under a new identity.
///
/// A name is any 1 to 1024 bytes, and stands for one kind of object at a time. Making a handle does
/// no I/O.
class Client {
public:
    /// Throws `std::invalid_argument` for a malformed URL or option.
    explicit Client(std::string_view url, ClientOptions options = {});
    explicit Client(const ClientOptions& options);

    /// Fills in what `options` leaves empty from `LATCHKEY_URL`, `LATCHKEY_LABEL`,
    /// `LATCHKEY_TLS_CA`, `LATCHKEY_TLS_CERT`, `LATCHKEY_TLS_KEY` and `LATCHKEY_TLS_SERVER_NAME`.
    /// Throws `std::invalid_argument` if that gives no URL.
    [[nodiscard]] static Client from_environment(ClientOptions options = {});

    /// One round trip. Throws `Unavailable` or `Misconfigured` if the server cannot be used.
    void ping() const;

    /// The server, database and prefix as a URL with no credentials.
    [[nodiscard]] const std::string& address() const noexcept;

    [[nodiscard]] Mutex mutex(std::string_view name, const MutexOptions& options = {}) const;
    /// `mutex(name)` is its exclusive side.
    [[nodiscard]] SharedMutex shared_mutex(std::string_view name,
                                           const MutexOptions& options = {}) const;
    /// The mutexes of these names, all or none.
    [[nodiscard]] MultiLock multi_lock(const std::vector<std::string>& names,
                                       const MutexOptions& options = {}) const;
    [[nodiscard]] Election election(std::string_view name, const HoldOptions& options = {}) const;

    [[nodiscard]] Semaphore semaphore(std::string_view name, std::int64_t permits,
                                      const SemaphoreOptions& options = {}) const;
    /// Declares no number: for resizing, or for joining one that is in use or has an override.
    [[nodiscard]] Semaphore semaphore(std::string_view name,
                                      const SemaphoreOptions& options = {}) const;

    [[nodiscard]] Latch latch(std::string_view name, std::int64_t count,
                              const LatchOptions& options = {}) const;
    /// Joins without creating.
    [[nodiscard]] Latch latch(std::string_view name, const LatchOptions& options = {}) const;

    [[nodiscard]] Barrier barrier(std::string_view name, std::int64_t parties,
                                  BarrierOptions options = {}) const;
    /// Joins without creating.
    [[nodiscard]] Barrier barrier(std::string_view name, BarrierOptions options = {}) const;

    [[nodiscard]] Phaser phaser(std::string_view name, PhaserOptions options = {}) const;

    /// Objects that are shared with Java's Redisson.
    [[nodiscard]] Redisson redisson() const;

    /// `std::call_once` across processes, for migrations: one caller runs `function` under a lease,
    /// and the others wait for its success. That is recorded together with the release, and later
    /// calls return at once. True if this caller ran it.
    ///
    /// If the function throws, its caller gets the exception; then, or if its process dies, a
    /// waiter takes its turn. If the lease is lost, the run does not count and its caller gets
    /// `LeaseLost`. So the function must be safe to run again after it has got part or all of the
    /// way.
    // NOLINTBEGIN(modernize-use-nodiscard)
    bool call_once(std::string_view name, const OnceFunction& function,
                   const OnceOptions& options = {}, const std::stop_token& stop = {}) const;
    bool call_once(std::string_view name, const OnceFunction& function,
                   const std::same_as<std::stop_token> auto& stop) const {
        return call_once(name, function, {}, stop);
    }

    /// Lets the next caller run it again. False if no success was recorded.
    bool forget_once(std::string_view name) const;
    // NOLINTEND(modernize-use-nodiscard)

    /// `timeout` limits the wait for other callers, and not the function.
    [[nodiscard]] OnceResult call_once_for(std::string_view name, Duration timeout,
                                           const OnceFunction& function,
                                           const OnceOptions& options = {},
                                           const std::stop_token& stop = {}) const;

    /// The object of this name, of any kind; empty if there is none. It changes nothing, and leaves
    /// out whoever has expired. A latch's ids need the right to run `HSCAN`.
    [[nodiscard]] std::optional<ObjectInfo> describe(std::string_view name,
                                                     Detail detail = Detail::full,
                                                     const std::stop_token& stop = {}) const;

    /// The objects on all shards whose names match, sorted by name. `pattern` is the server's glob
    /// over bytes: `*`, `?`, `[a-z]`, and `\` to escape. It needs the right to run `SCAN`, and is
    /// no snapshot: an object that comes, goes or changes its shard meanwhile may be missed.
    [[nodiscard]] std::vector<ObjectInfo> list(std::string_view pattern = "*",
                                               Detail detail = Detail::full,
                                               const std::stop_token& stop = {}) const;

    /// As `list`, but keeps only the names and a few thousand objects in memory at a time.
    void for_each(std::string_view pattern, const std::function<void(ObjectInfo)>& visit,
                  Detail detail = Detail::full, const std::stop_token& stop = {}) const;

    /// As `Mutex::force_unlock`, for all holders of a mutex, semaphore or election. Throws
    /// `Misconfigured` for another kind.
    bool force_unlock(std::string_view name) const; // NOLINT(modernize-use-nodiscard)

    /// Removes an object, unless at that instant anyone holds it, waits for it, or follows it as a
    /// job's replica or an election's watcher. Tokens for the name go on rising. For a job it waits
    /// until the last tick is 5 s old. Throws `Misconfigured` for a key that it cannot read.
    [[nodiscard]] Removal remove(std::string_view name) const;

    /// Examines each primary, over connections of its own, for what bears on safety. It works on a
    /// server that other calls refuse, and reports a failure as a finding instead of throwing.
    [[nodiscard]] std::vector<Finding> diagnose() const;

private:
    friend class engine::Core;

    std::shared_ptr<engine::Core> core_;
};

} // namespace latchkey
