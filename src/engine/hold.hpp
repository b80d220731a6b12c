#pragma once

#include "engine/wait.hpp"
#include "redis/clock.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>

namespace latchkey::engine {

class Engine;
class Entry;
class JointHold;

/// What is behind one `Lease`. Its `Entry` changes it under the loop's lock.
class Hold {
public:
    Hold(Engine& engine, Entry& entry, std::uint64_t token, redis::Instant deadline)
        : engine_{engine}, entry_{&entry}, token_{token}, deadline_{deadline} {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    virtual ~Hold() = default;

    // These are called without the lock.

    [[nodiscard]] std::uint64_t token() const noexcept { return token_; }
    /// Zero for ever from the first time that it is zero.
    [[nodiscard]] virtual redis::Span remaining() noexcept;
    [[nodiscard]] bool inherited() const noexcept;
    [[nodiscard]] Engine& engine() const noexcept { return engine_; }
    [[nodiscard]] std::stop_token stop_token();

    void release() noexcept;
    /// True if it was held throughout.
    bool release_and_confirm();
    /// Stops renewing without releasing, as if the holder had died.
    virtual void abandon() noexcept;

    // These need the lock.

    /// `confirm`, if any, gets whether the hold lasted; never an exception.
    virtual void end(Completion<bool> confirm);
    /// Null once it has ended.
    [[nodiscard]] Entry* entry() const { return entry_; }

private:
    friend class Entry;
    friend class JointHold;

    Hold(Engine& engine, std::uint64_t token)
        : engine_{engine}, entry_{nullptr}, token_{token}, deadline_{ended} {}

    static constexpr redis::Instant ended{};

    /// False if it is too late.
    bool extend(redis::Instant deadline) noexcept;

    Engine& engine_;
    /// Null once the entry has nothing more to do with this hold.
    Entry* entry_;
    std::uint64_t token_;
    std::atomic<redis::Instant> deadline_;
    /// Made on demand, since most holds never need one.
    std::stop_source stop_source_{std::nostopstate};
    /// Set while it is a part of another hold, which then decides when it ends.
    std::weak_ptr<JointHold> whole_;
    bool lost_ = false;
    bool abandoned_ = false;
    bool held_throughout_ = false;
};

} // namespace latchkey::engine
