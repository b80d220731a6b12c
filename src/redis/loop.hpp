#pragma once

#include "redis/clock.hpp"
#include "redis/dormitory.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

namespace latchkey::redis {

class Timer;

/// A client's event loop and its one lock. Any thread may use what belongs to the loop while it
/// holds a `Guard`, and every callback runs under one. The loop has no thread of its own.
class Loop {
public:
    /// Holds the lock. On release it first runs what was deferred, so that all the requests of one
    /// step leave in one write, and wakes threads last, so that they do not run into the lock.
    class Guard {
    public:
        explicit Guard(Loop& loop) : loop_{loop} { lock(); }
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;
        ~Guard();

        void lock();
        void unlock();
        void run_deferred();

    private:
        Loop& loop_;
        bool locked_ = false;
    };

    struct Io;

    Loop();
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop();

    /// Waits for one event and handles it. Call it without a guard, from one thread at a time.
    /// Until `awake_until` it only yields the processor, and does not sleep.
    void run_one(Instant awake_until);
    /// Makes `run_one` return.
    void interrupt();

    void defer(std::function<void()> task) { deferred_.push_back(std::move(task)); }
    /// Keeps an object alive until the guard is released, for one that ends in its own method.
    void discard(std::shared_ptr<void> object) { discarded_.push_back(std::move(object)); }
    /// Those whom it calls are woken when the guard is released.
    [[nodiscard]] Dormitory& dormitory() { return dormitory_; }

    /// Whether a thread is handling events, so that a reply would be noticed at once.
    [[nodiscard]] bool attended() const { return attended_; }
    void set_attended(bool attended) { attended_ = attended; }

    /// No timer is due before this.
    [[nodiscard]] Instant alarm() const { return alarm_; }
    /// Those that are due. `run_one` does this by itself.
    void fire_timers();

    [[nodiscard]] Io& io() { return *io_; }

    /// Open sockets, for a forked child to close: while it kept them, a dead parent would look
    /// alive.
    [[nodiscard]] std::set<int>& sockets() { return sockets_; }

private:
    friend class Timer;
    using Timers = std::multimap<Instant, Timer*>;

    void await_alarm();
    void set_alarm(Instant when);

    std::mutex mutex_;
    std::set<int> sockets_;
    Timers timers_;
    std::unique_ptr<Io> io_;
    Instant alarm_ = never;
    std::vector<std::function<void()>> deferred_;
    std::vector<std::shared_ptr<void>> discarded_;
    Dormitory dormitory_;
    bool attended_ = false;
};

/// A callback at a chosen instant. A timer that is not pending may be destroyed without a guard.
class Timer {
public:
    Timer(Loop& loop, std::function<void()> callback)
        : loop_{loop}, callback_{std::move(callback)} {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { cancel(); }

    void set(Instant when);
    /// Keeps an earlier setting.
    void set_by(Instant when);
    void cancel();
    [[nodiscard]] bool pending() const { return pending_; }

private:
    friend class Loop;

    Loop& loop_;
    std::function<void()> callback_;
    Loop::Timers::iterator position_;
    bool pending_ = false;
};

} // namespace latchkey::redis
