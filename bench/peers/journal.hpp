#pragma once

#include "crew.hpp"

#include <istream>
#include <vector>

namespace bench {

/// One operation, as a driver in another language noted it. Node cannot map shared memory, so
/// these stand in for the scoreboard: all processes read the same clock.
struct Entry {
    std::size_t thread = 0;
    Clock::time_point asked;
    /// For the opener of a latch, just before it counts down.
    Clock::time_point granted;
    /// Just before the release.
    Clock::time_point left;
};

std::istream& operator>>(std::istream& words, Entry& entry);

/// Checks every entry against the primitive's guarantee, and counts those between the two times.
/// Each thread's entries are in order. Throws `Violation`.
Outcome audit(const Workload& workload, std::vector<Entry> journal, Clock::time_point from,
              Clock::time_point to);

} // namespace bench
