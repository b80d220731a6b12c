#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

namespace latchkey::redis {

/// Where threads sleep, so that one system call wakes up to 32 of them. Woken one by one, each
/// would push its waker off the processor.
class Dormitory {
public:
    struct Room {
        /// A bit for each bed.
        std::atomic<std::uint32_t> taken;
        std::atomic<std::uint32_t> called;
    };

    /// One bed, or several of one room.
    struct Beds {
        Room* room = nullptr;
        std::uint32_t bits = 0;

        // These need no lock.

        /// Returns after `wake`, with the bed given up.
        void sleep() const;
        void wake() const;
    };

    // These need the loop's lock.

    [[nodiscard]] Beds take_bed();
    void call(Beds bed);
    /// Those that were called, for the caller to wake.
    [[nodiscard]] std::vector<Beds> take_called();

private:
    std::deque<Room> rooms_;
    std::vector<Beds> called_;
};

} // namespace latchkey::redis
