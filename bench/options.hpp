#pragma once

#include "drivers/driver.hpp"
#include "probes/probe.hpp"
#include "testbed.hpp"
#include "workload.hpp"

#include <span>
#include <string>
#include <vector>

namespace bench {

struct Options {
    /// With their threads already multiplied by `scale`.
    std::vector<Workload> workloads;
    std::vector<Probe> probes;
    std::vector<Driver> drivers;
    std::vector<Setting> settings;
    Seconds length{1};
    int repeats = 5;
    int scale = 1;
    int crowd = 10'000;
    /// The most for each peer.
    Seconds warm_up{100};
    /// A path without its extension.
    std::string output;
    bool peers = false;
    bool unshared = false;
    bool help = false;
};

/// Throws `std::invalid_argument` for bad usage.
Options parse_options(std::span<char*> arguments);

void print_help();

} // namespace bench
