#pragma once

#include "drivers/driver.hpp"
#include "measure.hpp"
#include "scheduler.hpp"
#include "workload.hpp"

#include <span>
#include <vector>

namespace bench {

struct Options {
    std::vector<Workload> workloads;
    std::vector<SchedulerWorkload> scheduler_workloads;
    std::vector<Driver> drivers;
    Setting setting;
    int scale = 1;
    Seconds length{1};
    int repeats = 5;
    bool help = false;
};

/// Throws `std::invalid_argument` for bad usage.
Options parse_options(std::span<char*> arguments);

void print_help();

} // namespace bench
