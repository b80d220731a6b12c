#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace bench {

/// What the threads of a workload do, and so what one operation is.
enum class Pattern : std::uint8_t {
    new_names, ///< A pair of acquire and release, on a name that nobody else uses.
    one_name,  ///< A pair, on the name that all use.
    readers,   ///< A pair on that name, which nine times in ten is for reading.
    two_names, ///< A pair, on two out of a few names.
    latch,     ///< A latch opens. One more process counts it down.
    barrier,   ///< A round.
};

struct Workload {
    std::string_view name;
    std::string_view description;
    Pattern pattern = Pattern::one_name;
    std::size_t processes = 1;
    /// In each process.
    std::size_t threads = 1;
    /// 1 is a lock.
    int permits = 1;
    /// Spent on the processor during each hold.
    std::chrono::microseconds work{0};
    /// Slept during each hold.
    std::chrono::milliseconds nap{0};

    [[nodiscard]] constexpr std::size_t parties() const { return processes * threads; }
    /// The one after the parties opens the latches.
    [[nodiscard]] constexpr std::size_t all_threads() const {
        return parties() + (pattern == Pattern::latch ? 1 : 0);
    }
    /// Time for a latch's waiters to get from calling `wait` to really waiting.
    [[nodiscard]] constexpr std::chrono::microseconds settling() const {
        return std::chrono::microseconds{320 * parties()};
    }
    [[nodiscard]] constexpr bool is_contended() const {
        return pattern == Pattern::one_name || pattern == Pattern::readers ||
               pattern == Pattern::two_names;
    }
};

inline constexpr std::array workloads{
    Workload{.name = "solo",
             .description = "one thread, a new lock each time",
             .pattern = Pattern::new_names},
    Workload{.name = "many",
             .description = "64 threads, a new lock each time",
             .pattern = Pattern::new_names,
             .threads = 64},
    Workload{.name = "hot",
             .description = "one lock, 4 processes of 16 threads",
             .processes = 4,
             .threads = 16},
    Workload{.name = "handoff",
             .description = "one lock, 8 processes, 100 us of work inside",
             .processes = 8,
             .work = std::chrono::microseconds{100}},
    Workload{.name = "permits",
             .description = "a semaphore of 4, 4 processes of 16 threads",
             .processes = 4,
             .threads = 16,
             .permits = 4},
    Workload{.name = "readers",
             .description = "a shared mutex, 4 processes of 16 threads, a tenth of the holds write",
             .pattern = Pattern::readers,
             .processes = 4,
             .threads = 16},
    Workload{.name = "multi",
             .description = "a multi-lock of 2 out of 8 names, 8 processes, 100 us of work inside",
             .pattern = Pattern::two_names,
             .processes = 8,
             .work = std::chrono::microseconds{100}},
    Workload{.name = "latch",
             .description = "from the count-down until the last of 64 waiters in 4 processes wakes",
             .pattern = Pattern::latch,
             .processes = 4,
             .threads = 16},
    Workload{.name = "barrier",
             .description = "rounds of 8 processes",
             .pattern = Pattern::barrier,
             .processes = 8},
};

} // namespace bench
