#include "engine/driver.hpp"

#include "engine/thread.hpp"

#include <sched.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace latchkey::engine {
namespace {

/// While callers run the loop, the background thread looks in when a timer is due, within these.
constexpr redis::Span shortest_nap = std::chrono::milliseconds{2};
constexpr redis::Span longest_nap = std::chrono::milliseconds{8};
constexpr int naps_before_dozing = 2;

/// With a server on the same machine, going to sleep and waking take about as long as its answer.
/// There a caller stays awake this long, if the last few had their answers by then. One that waits
/// for other processes would only take the processor from them.
constexpr std::chrono::microseconds quick_answer{150};
constexpr int quick_habit = 4;

bool has_several_cores() {
    cpu_set_t cores{};
    return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1;
}

} // namespace

Driver::Driver(redis::Loop& loop, Stakes stakes, bool server_is_local)
    : loop_{loop}, stakes_{std::move(stakes)},
      may_stay_awake_{server_is_local && has_several_cores()},
      background_{start_thread("latchkey", [this] { run_in_background(); })} {}

Driver::~Driver() {
    {
        const redis::Loop::Guard guard{loop_};
        stopping_ = true;
        loop_.interrupt();
        summon();
    }
    background_.join();
}

void Driver::sleep(redis::Loop::Guard& guard, Sleeper& sleeper) {
    guard.run_deferred();
    if (!sleeper.done_ && !loop_.attended()) {
        lead(guard, sleeper);
    }
    if (sleeper.done_) {
        return;
    }
    const auto bed = sleeper.bed_.emplace(loop_.dormitory().take_bed());
    ++parked_;
    guard.unlock();
    bed.sleep();
}

void Driver::wake(Sleeper& sleeper) {
    sleeper.done_ = true;
    if (sleeper.bed_) {
        --parked_;
        served_caller_ = true;
        loop_.dormitory().call(*sleeper.bed_);
    } else if (&sleeper == leader_ && std::this_thread::get_id() != leading_thread_) {
        loop_.interrupt();
    }
}

void Driver::add_absentee() {
    ++parked_;
    if (!loop_.attended()) {
        summon();
    }
}

// An exception from a handler leaves the loop's state unknown, and going on could grant wrongly.
void Driver::run_one(redis::Loop::Guard& guard, redis::Instant awake_until) {
    [&]() noexcept {
        guard.unlock();
        loop_.run_one(awake_until);
        guard.lock();
    }();
}

void Driver::lead(redis::Loop::Guard& guard, Sleeper& sleeper) {
    loop_.set_attended(true);
    leader_ = &sleeper;
    leading_thread_ = std::this_thread::get_id();
    ++leads_;
    const redis::Instant soon = redis::Clock::now() + quick_answer;
    while (!sleeper.done_ && !relieves_leader()) {
        run_one(guard, quick_leads_ == quick_habit ? soon : redis::Instant{});
    }
    const bool quick = may_stay_awake_ && redis::Clock::now() < soon;
    quick_leads_ = quick ? std::min(quick_leads_ + 1, quick_habit) : 0;
    leader_ = nullptr;
    loop_.set_attended(false);
    if (std::exchange(dozing_, false) || needed()) {
        summon();
    }
}

void Driver::run_in_background() {
    redis::Loop::Guard guard{loop_};
    std::uint64_t leads_seen = leads_ - 1;
    int quiet_naps = 0;
    while (!stopping_) {
        quiet_naps = std::exchange(leads_seen, leads_) == leads_ ? quiet_naps + 1 : 0;
        if (!loop_.attended() && (quiet_naps > 0 || needed())) {
            loop_.set_attended(true);
            served_caller_ = false;
            while (!stopping_ && (!served_caller_ || needed())) {
                run_one(guard);
            }
            loop_.set_attended(false);
            leads_seen = leads_;
        }
        if (stopping_) {
            break;
        }
        dozing_ = loop_.attended() && quiet_naps >= naps_before_dozing;
        if (relieves_leader()) {
            loop_.interrupt();
            loop_.fire_timers(); // it may be held up already, and holders must learn of a loss
            rest(guard, longest_nap);
        } else if (dozing_) {
            rest(guard, std::nullopt);
        } else {
            const redis::Span until_due = loop_.alarm() - redis::Clock::now();
            rest(guard, std::clamp(until_due, shortest_nap, longest_nap));
        }
    }
}

void Driver::rest(redis::Loop::Guard& guard, std::optional<redis::Span> longest) {
    std::binary_semaphore summons{0};
    summons_ = &summons;
    guard.unlock();
    if (longest) {
        std::ignore = summons.try_acquire_for(*longest);
    } else {
        summons.acquire();
    }
    guard.lock();
    summons_ = nullptr;
}

void Driver::summon() {
    if (auto* const summons = std::exchange(summons_, nullptr)) {
        summons->release();
    }
}

} // namespace latchkey::engine
