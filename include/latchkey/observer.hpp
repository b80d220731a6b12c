#pragma once

#include <latchkey/duration.hpp>
#include <latchkey/job_history.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>

namespace latchkey {

enum class WaitOutcome : std::uint8_t {
    succeeded,
    /// Also a try that found it busy.
    timed_out,
    /// By the caller's stop token.
    stopped,
    /// It threw anything else.
    failed,
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(WaitOutcome outcome);

/// An acquire, or a wait at a latch, barrier, phaser, election or `call_once`, however short.
struct WaitEnded {
    /// `mutex`, `semaphore`, `election`, `latch`, `barrier`, `phaser`, `once` or `job`; or
    /// `Redisson lock` and so on. The text lasts as long as the program.
    std::string_view primitive{};
    /// For a multi-lock, the first of its names in byte order.
    std::string name{};
    Duration duration{};
    WaitOutcome outcome = WaitOutcome::succeeded;
    /// The message of what a failed wait threw.
    std::string error{};
};

/// A lease began: of a lock, permits, a leadership, a registration, an action or a job's run. A
/// multi-lock has one for each name.
struct HoldBegan {
    std::string_view primitive{};
    std::string name{};
    std::uint64_t token = 0;
};

/// One follows each `HoldBegan`.
struct HoldEnded {
    std::string_view primitive{};
    std::string name{};
    std::uint64_t token = 0;
    Duration duration{};
    /// The client knew it to be lost before its holder released it.
    bool lost = false;
};

/// A working connection for requests broke. A cluster has one for each primary.
struct Disconnected {
    /// `host:port`, or a socket's path.
    std::string server{};
    std::string cause{};
};

/// It has been replaced, after a failover by one to another server. A client that holds and awaits
/// nothing does that only for its next request.
struct Reconnected {
    std::string server{};
    /// Since `Disconnected`.
    Duration after{};
};

struct JobEvent {
    enum class Kind : std::uint8_t {
        /// This replica starts what `record` describes.
        started,
        /// `record` goes into the history. Each is reported by one replica.
        recorded,
        /// This replica cannot follow the job for now. `record.error` says why.
        trouble,
    };

    Kind kind = Kind::recorded;
    std::string job{};
    /// The zone to show its times in.
    std::string zone = "UTC";
    JobRecord record{};
};

/// Stands in the place of events that the observer was too slow for.
struct EventsDropped {
    std::uint64_t count = 0;
};

using ClientEvent = std::variant<WaitEnded, HoldBegan, HoldEnded, Disconnected, Reconnected,
                                 JobEvent, EventsDropped>;

/// How many events may wait for an observer.
inline constexpr std::size_t max_waiting_events = 100'000;

/// Gets a client's events in order, on a thread that does nothing else, so it delays no caller and
/// no renewal. It may use the client. What it throws is dropped.
///
/// A client ends with the last of its copies, handles, leases and operations. That waits until the
/// observer has returned for the last time, and drops what is left after the request timeout. A
/// forked child reports its own events, to its own copy of the observer.
using Observer = std::function<void(const ClientEvent&)>;

/// One line for a log: `mutex "orders": the wait timed out after 2s`.
[[nodiscard]] std::string to_string(const ClientEvent& event);

/// `job "sync", tick 2027-01-02T01:30:00+09:00: attempt 2 failed after 3s: ...`
[[nodiscard]] std::string to_string(const JobEvent& event);

} // namespace latchkey
