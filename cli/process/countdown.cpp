#include "process/countdown.hpp"

#include <algorithm>
#include <csignal>
#include <ctime>

namespace latchkey::cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr nanoseconds longest_notice = 10s;
constexpr nanoseconds longest_time_to_die = 250ms;
constexpr nanoseconds notice_for_leftovers = 1s;

/// Short, because a lease that the server has forgotten looks the same as one that was forced, and
/// nothing holds back its next holder.
constexpr nanoseconds notice_after_loss = 250ms;

} // namespace

Instant now() noexcept {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds{time.tv_sec} + nanoseconds{time.tv_nsec};
}

Countdown::Countdown(nanoseconds lease_length, nanoseconds time_limit, Instant start) noexcept
    : lease_length_{lease_length} {
    if (time_limit < Instant::max() - start) {
        const Instant end = start + time_limit;
        limit_ = {.terminate = end - std::min(time_limit / 10, longest_notice), .kill = end};
    }
}

void Countdown::lease_lasts_until(Instant deadline) noexcept {
    if (cutoff_ != Cutoff::lease_lost) {
        lease_ = {.terminate = deadline - notice(),
                  .kill = deadline - std::min(lease_length_ / 50, longest_time_to_die)};
    }
}

void Countdown::lease_lost(Instant time) noexcept {
    lease_ = {.terminate = time, .kill = std::min(lease_.kill, time + notice_after_loss)};
    cutoff_ = Cutoff::lease_lost;
}

void Countdown::cancel(Instant time) noexcept {
    if (cutoff_ == Cutoff::none && !exited_) {
        wind_down_ = {.terminate = time, .kill = time + notice()};
        cutoff_ = Cutoff::cancelled;
    }
}

void Countdown::command_exited(Instant time) noexcept {
    exited_ = true;
    if (due_ == 0) {
        wind_down_ = {.terminate = time, .kill = time + notice_for_leftovers};
    }
}

int Countdown::advance(Instant time) noexcept {
    if (cutoff_ == Cutoff::none && !exited_) {
        if (time >= lease_.terminate) {
            cutoff_ = Cutoff::lease_lost;
        } else if (time >= limit_.terminate) {
            cutoff_ = Cutoff::time_limit;
        }
    }
    if (time >= earliest().kill) {
        due_ = SIGKILL;
    } else if (time >= earliest().terminate && due_ == 0) {
        due_ = SIGTERM;
    }
    return due_;
}

Instant Countdown::next_step() const noexcept {
    if (due_ == SIGKILL) {
        return Instant::max();
    }
    return due_ == SIGTERM ? earliest().kill : earliest().terminate;
}

nanoseconds Countdown::notice() const noexcept {
    // Six tenths of a lease are left when its renewal is due. After an outage of a quarter, a sixth
    // for the notice still leaves a fifth for reconnecting.
    return std::min(lease_length_ / 6, longest_notice);
}

Countdown::Steps Countdown::earliest() const noexcept {
    return {.terminate = std::min({lease_.terminate, limit_.terminate, wind_down_.terminate}),
            .kill = std::min({lease_.kill, limit_.kill, wind_down_.kill})};
}

} // namespace latchkey::cli
