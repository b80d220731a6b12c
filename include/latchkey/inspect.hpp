#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/job_history.hpp>
#include <latchkey/timestamp.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What `Client::describe` and `Client::list` tell. It is for people and monitoring: it is out of
// date as soon as it is read, so never decide by it who may proceed. Times are the server's.

namespace latchkey {

enum class ObjectKind : std::uint8_t {
    mutex,
    /// A mutex with a reader among those who are listed.
    shared_mutex,
    semaphore,
    election,
    latch,
    barrier,
    phaser,
    job,
    once,
    /// A key that this version cannot read.
    unknown,
};

enum class ObjectState : std::uint8_t {
    /// Nobody holds or runs it.
    idle,
    held,
    /// A latch or phaser that has waiters, and that nobody has created yet.
    awaited,
    /// A latch, barrier or phaser that waits for more.
    counting,
    /// A job, a once, a barrier's action or a phaser's hook.
    running,
    /// A job whose run is not over, and has no runner.
    retrying,
    paused,
    /// An open latch, a once that succeeded, a spent barrier or a terminated phaser.
    done,
    broken,
    unreadable,
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(ObjectKind kind);
[[nodiscard]] std::string_view to_string(ObjectState state);

/// A holder or a waiter. Threads of one client that wait for the same thing may appear as one.
struct Participant {
    std::string host{};
    std::int64_t pid = 0;
    /// Its `ClientOptions::label`, as `printable` gives it.
    std::string label{};

    /// How long it has held; empty for a waiter, and for a phaser's party.
    std::optional<Duration> age{};
    /// How long it would stay if it died now.
    Duration lease_left{};
    /// 0 unless it holds or runs.
    std::uint64_t token = 0;
    /// That it holds or wants; 0 for a reader, and for kinds that have none.
    std::int64_t permits = 0;
    /// The id of a barrier's party, or the value of an election's candidate.
    std::string id{};

    /// A reader of a shared mutex.
    bool shared = false;
    /// It was forced, and has neither acknowledged that nor expired yet.
    bool revoked = false;
    /// At a barrier, or in a phaser's current phase.
    bool arrived = false;
    /// It has left a barrier, and stays counted.
    bool absent = false;
};

struct JobInfo {
    /// `next_tick` is also empty if this machine lacks the schedule's zone.
    JobStatus status{};
    /// The latest attempt or recovery that has ended.
    std::optional<JobRecord> last_run{};
};

/// One stored object.
///
///                         | `holders`    | `waiters`   | `reached` of `total`
///     --------------------|--------------|-------------|------------------------
///     mutex, semaphore    | its holders  | its queue   | permits in use
///     election            | the leader   | candidates  |
///     latch               |              | its waiters | counted down
///     barrier             |              | who arrived | arrived
///     phaser              | its parties  | its waiters | arrived in this phase
///     job, once           | the runner   | a once's    |
struct ObjectInfo {
    std::string name{};
    ObjectKind kind = ObjectKind::unknown;
    ObjectState state = ObjectState::unreadable;
    /// Why it is broken or unreadable.
    std::string cause{};
    Timestamp seen_at{};

    /// Oldest first, but a once's waiters have no order.
    std::vector<Participant> holders{};
    std::vector<Participant> waiters{};
    /// Also of those that a summary leaves out. In a summary of more than 64, they may include some
    /// that have just expired.
    std::int64_t holder_count = 0;
    std::int64_t waiter_count = 0;

    std::int64_t reached = 0;
    std::int64_t total = 0;
    /// A barrier's generation, or a phaser's phase.
    std::int64_t generation = 0;
    /// The ids that have counted a latch down, sorted.
    std::vector<std::string> ids{};

    /// When a once succeeded.
    std::optional<Timestamp> done_at{};
    /// When a latch, barrier, phaser or once is forgotten, unless it is used again.
    std::optional<Timestamp> expires_at{};
    std::optional<JobInfo> job{};
};

enum class Detail : std::uint8_t {
    /// The first holder, the first waiter and no ids. Its cost does not grow with the object.
    summary,
    /// Everybody. A long list is read in pages, so it may miss those who come or go meanwhile.
    full,
};

enum class Removal : std::uint8_t { removed, missing, in_use };

} // namespace latchkey
