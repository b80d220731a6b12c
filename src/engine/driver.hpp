#pragma once

#include "redis/loop.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <semaphore>
#include <thread>

namespace latchkey::engine {

/// A thread that waits for one event.
class Sleeper {
    friend class Driver;

    std::optional<redis::Dormitory::Beds> bed_;
    bool done_ = false;
};

/// Decides which thread runs the loop. A caller who finds nobody running it does so itself, which
/// spares a lone caller two thread switches for each round trip. The background thread takes over
/// at once when others wait, and otherwise within a few milliseconds of the last caller. It also
/// relieves a caller who waits long while leases are held, as a signal handler can hold that one
/// up.
class Driver {
public:
    struct Stakes {
        /// Something would be delayed by leaving the loop alone for a moment.
        std::function<bool()> has_backlog;
        std::function<bool()> has_holds;
    };

    Driver(redis::Loop& loop, Stakes stakes, bool server_is_local);
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;
    ~Driver();

    /// Returns after `wake`, possibly with the guard unlocked.
    void sleep(redis::Loop::Guard& guard, Sleeper& sleeper);
    void wake(Sleeper& sleeper);

    /// Counts a waiter that has no thread with which to run the loop.
    void add_absentee();
    void remove_absentee() { --parked_; }

private:
    void lead(redis::Loop::Guard& guard, Sleeper& sleeper);
    void run_in_background();
    void rest(redis::Loop::Guard& guard, std::optional<redis::Span> longest);
    void summon();
    void run_one(redis::Loop::Guard& guard, redis::Instant awake_until = {});
    [[nodiscard]] bool needed() const { return parked_ > 0 || stakes_.has_backlog(); }
    [[nodiscard]] bool relieves_leader() const { return dozing_ && stakes_.has_holds(); }

    redis::Loop& loop_;
    Stakes stakes_;
    bool may_stay_awake_;
    /// Set while the background thread rests. A condition variable may time out by the wall clock,
    /// and setting that back would then stop renewals and the news of a loss.
    std::binary_semaphore* summons_ = nullptr;
    const Sleeper* leader_ = nullptr;
    std::thread::id leading_thread_;
    std::uint64_t leads_ = 0;
    std::size_t parked_ = 0;
    int quick_leads_ = 0;
    bool served_caller_ = false;
    bool dozing_ = false;
    bool stopping_ = false;
    std::thread background_;
};

} // namespace latchkey::engine
