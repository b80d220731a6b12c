#pragma once

#include "measure.hpp"
#include "workload.hpp"

#include <string_view>
#include <vector>

namespace bench {

/// All runs of one workload with one driver.
struct Series {
    std::string_view driver;
    std::vector<Sample> samples{};
};

/// Prints a row of medians for each driver, and the ratio of the first to each of the others.
void print_table(const Workload& workload, const std::vector<Series>& contenders);

/// Explains the columns.
void print_legend();

} // namespace bench
