#pragma once

#include "engine/wait.hpp"
#include "redis/clock.hpp"

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>

namespace latchkey::engine {

class Engine;
class Entry;

/// What is behind one `Lease`. These members are called without the loop's lock; its `Entry`
/// changes it under that lock.
class Hold {
public:
    Hold(Engine& engine, Entry& entry, std::uint64_t token, redis::Instant deadline)
        : engine_{engine}, entry_{&entry}, token_{token}, deadline_{deadline} {}

    [[nodiscard]] std::uint64_t token() const noexcept { return token_; }
    /// Zero for ever from the first time that it is zero.
    [[nodiscard]] redis::Span remaining() noexcept;
    [[nodiscard]] bool inherited() const noexcept;
    [[nodiscard]] const Engine& engine() const noexcept { return engine_; }
    [[nodiscard]] std::stop_token stop_token();

    void release() noexcept;
    /// True if it was held throughout.
    bool release_and_confirm();
    /// Stops renewing without releasing, as if the holder had died.
    void abandon() noexcept;

private:
    friend class Entry;

    static constexpr redis::Instant ended{};

    /// False if it is too late.
    bool extend(redis::Instant deadline) noexcept;
    void end(Completion<bool> confirm);

    Engine& engine_;
    /// Null once the entry has nothing more to do with this hold.
    Entry* entry_;
    std::uint64_t token_;
    std::atomic<redis::Instant> deadline_;
    /// Made on demand, since most holds never need one.
    std::optional<std::stop_source> stop_source_;
    bool lost_ = false;
    bool abandoned_ = false;
    bool held_throughout_ = false;
};

} // namespace latchkey::engine
