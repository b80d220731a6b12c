#pragma once

#include "drivers/driver.hpp"
#include "measure.hpp"

#include <array>
#include <string_view>

namespace bench {

/// A workload of the scheduler. No other driver has one, so it prints its own figures.
struct SchedulerWorkload {
    std::string_view name;
    std::string_view description;
    void (*run)(const Endpoint& server, Seconds length);
};

void measure_lateness(const Endpoint& server, Seconds length);
void measure_idleness(const Endpoint& server, Seconds length);

inline constexpr std::array scheduler_workloads{
    SchedulerWorkload{.name = "lateness",
                      .description = "from a tick until its job starts; one job on three replicas",
                      .run = measure_lateness},
    SchedulerWorkload{.name = "idle",
                      .description = "a scheduler whose 10,000 jobs are not due",
                      .run = measure_idleness},
};

/// Runs it in a process of its own, so that the processor time and the memory are its alone.
void report(const SchedulerWorkload& workload, const Endpoint& server, Seconds length);

} // namespace bench
