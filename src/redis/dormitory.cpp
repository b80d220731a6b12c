#include "redis/dormitory.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace latchkey::redis {

void Dormitory::Beds::sleep() const {
    for (std::uint32_t seen = room->called; (seen & bits) == 0; seen = room->called) {
        syscall(SYS_futex, &room->called, FUTEX_WAIT_BITSET_PRIVATE, seen, nullptr, nullptr, bits);
    }
    room->called &= ~bits;
    room->taken &= ~bits;
}

// The room may be gone by the time of the system call, which uses only its address.
void Dormitory::Beds::wake() const {
    auto* const word = &room->called;
    *word |= bits;
    syscall(SYS_futex, word, FUTEX_WAKE_BITSET_PRIVATE, std::popcount(bits), nullptr, nullptr,
            bits);
}

Dormitory::Beds Dormitory::take_bed() {
    const auto found = std::ranges::find_if(rooms_, [](const Room& room) {
        return room.taken != std::numeric_limits<std::uint32_t>::max();
    });
    Room& room = found != rooms_.end() ? *found : rooms_.emplace_back();
    const std::uint32_t bit = 1U << static_cast<unsigned>(std::countr_one(room.taken.load()));
    room.taken |= bit;
    return {.room = &room, .bits = bit};
}

void Dormitory::call(Beds bed) {
    const auto same_room = std::ranges::find(called_, bed.room, &Beds::room);
    if (same_room == called_.end()) {
        called_.push_back(bed);
    } else {
        same_room->bits |= bed.bits;
    }
}

std::vector<Dormitory::Beds> Dormitory::take_called() {
    return std::exchange(called_, {});
}

} // namespace latchkey::redis
