#pragma once

#include "drivers/driver.hpp"
#include "measure.hpp"
#include "workload.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// All runs of one workload with one driver.
struct Series {
    Driver driver;
    /// Of the runs that did not stall.
    std::vector<Sample> samples{};
    int stalls = 0;

    /// The median of each figure, with the shares of the run whose rate that is.
    [[nodiscard]] Sample median() const;
    /// The fastest run less the slowest, over the median.
    [[nodiscard]] double spread() const;
};

/// One workload in one setting.
struct Comparison {
    Workload workload;
    Setting setting;
    Seconds round_trip;
    std::vector<Series> contenders{};

    /// The pause between latches sets their rate, so they are compared by the wait.
    [[nodiscard]] bool has_rate() const { return workload.pattern != Pattern::latch; }
    [[nodiscard]] double speed(const Series& series) const;

    /// The fastest of a library's drivers, or null if none has finished a run.
    [[nodiscard]] const Series* best_of(std::string_view library) const;
    /// The baseline counts as a peer, but for `solo`, where it has a target of its own.
    [[nodiscard]] const Series* best_peer() const;
    /// The speed over that of the best peer, or else of the baseline, or else of the first.
    [[nodiscard]] double ratio(const Series& series) const;
};

} // namespace bench
