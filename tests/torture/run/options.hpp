#pragma once

#include "torture/history.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace latchkey::torture {

struct Options {
    /// Their runs take place at the same time.
    std::vector<std::string> topologies{"single", "sentinel", "cluster"};
    std::uint64_t seed = 0;
    Time duration = 1min;
    int workers = 4;
    /// For each primary under Sentinel or in a cluster.
    int replicas = 1;
    std::vector<std::string> workloads;
    /// Empty for all.
    std::vector<std::string> faults;
    std::string query;
    std::string directory = ".";
    bool expect_overlap = false;
    std::string recheck;
    bool help = false;
};

/// Throws `std::invalid_argument`.
[[nodiscard]] Options parse_options(const std::vector<std::string>& arguments);
void print_help();

} // namespace latchkey::torture
