#pragma once

#include "comparison.hpp"

#include <span>
#include <string>
#include <vector>

namespace bench {

/// One of the project's aims, and what was measured for it.
struct Target {
    std::string aim;
    double figure;
    bool met;
};

/// Those for which the comparison has the contenders.
std::vector<Target> check_targets(const Comparison& comparison);

/// A row of medians for each driver.
void print_table(const Comparison& comparison);
void print_legend();
void print_targets(std::span<const Comparison> comparisons);

/// `method` says in a line how they were measured.
std::string to_json(const std::string& method, std::span<const Comparison> comparisons);
/// Of the first setting.
std::string to_svg(const std::string& method, std::span<const Comparison> comparisons);

} // namespace bench
