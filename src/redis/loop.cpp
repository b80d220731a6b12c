#include "redis/loop.hpp"

#include "redis/io.hpp"

#include <asio/post.hpp>

#include <sys/timerfd.h>

#include <system_error>
#include <thread>
#include <utility>

namespace latchkey::redis {

Loop::Guard::~Guard() {
    if (locked_) {
        unlock();
    }
}

void Loop::Guard::lock() {
    loop_.mutex_.lock();
    locked_ = true;
}

void Loop::Guard::run_deferred() {
    // By index, as a task may defer another.
    for (std::size_t next = 0; next < loop_.deferred_.size();) {
        const auto task = std::move(loop_.deferred_[next++]);
        task();
    }
    loop_.deferred_.clear();
}

void Loop::Guard::unlock() {
    run_deferred();
    loop_.discarded_.clear();
    const auto called = loop_.dormitory_.take_called();
    locked_ = false;
    loop_.mutex_.unlock();
    for (const Dormitory::Beds& beds : called) {
        beds.wake();
    }
}

Loop::Loop() : io_{std::make_unique<Io>()} {
    const int alarm = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    if (alarm < 0) {
        throw std::system_error{errno, std::generic_category(), "timerfd_create"};
    }
    io_->alarm.assign(alarm);
    await_alarm();
}

Loop::~Loop() = default;

void Loop::run_one(Instant awake_until) {
    for (; Clock::now() < awake_until; std::this_thread::yield()) {
        if (io_->context.poll_one() > 0) {
            return;
        }
    }
    io_->context.run_one();
}

void Loop::interrupt() {
    asio::post(io_->context, [] {});
}

void Loop::await_alarm() {
    io_->alarm.async_wait(asio::posix::descriptor_base::wait_read, [this](std::error_code) {
        const Guard guard{*this};
        fire_timers();
        await_alarm();
    });
}

// Setting a timerfd also clears its expirations, so it is never read.
void Loop::set_alarm(Instant when) {
    alarm_ = when;
    itimerspec setting{};
    if (when != never) {
        const auto wait = std::max(when - Clock::now(), Span{1}).count();
        setting.it_value = {.tv_sec = wait / std::nano::den, .tv_nsec = wait % std::nano::den};
    }
    timerfd_settime(io_->alarm.native_handle(), 0, &setting, nullptr);
}

void Loop::fire_timers() {
    const Instant now = Clock::now();
    while (!timers_.empty() && timers_.begin()->first <= now) {
        Timer& timer = *timers_.begin()->second;
        timer.cancel();
        const auto callback = timer.callback_; // it may destroy its timer
        callback();
    }
    set_alarm(timers_.empty() ? never : timers_.begin()->first);
}

void Timer::set(Instant when) {
    cancel();
    if (when == never) {
        return;
    }
    position_ = loop_.timers_.emplace(when, this);
    pending_ = true;
    // An alarm that is too early costs one idle wake-up, which is cheaper than moving it each time.
    if (when < loop_.alarm_) {
        loop_.set_alarm(when);
    }
}

void Timer::set_by(Instant when) {
    if (!pending_ || when < position_->first) {
        set(when);
    }
}

void Timer::cancel() {
    if (std::exchange(pending_, false)) {
        loop_.timers_.erase(position_);
    }
}

} // namespace latchkey::redis
