#pragma once

#include "testbed.hpp"

#include <array>
#include <string_view>

namespace bench {

struct Trial {
    Testbed& testbed;
    Seconds length;
    /// How many waiters or parties count as many.
    int crowd;
};

/// A workload that no other library has a driver for. It runs once, and prints its own figures.
struct Probe {
    std::string_view name;
    std::string_view description;
    void (*run)(const Trial&);
    /// It only runs when it is named, or with `wide`.
    bool wide = true;
};

void measure_lateness(const Trial& trial);
void measure_idleness(const Trial& trial);

inline constexpr std::array probes{
    Probe{"lateness", "from a tick until its job starts; one job on three replicas",
          measure_lateness, false},
    Probe{"idle", "a scheduler whose 10,000 jobs are not due", measure_idleness, false},
};

/// Gives it new servers, and a process of its own, so that processor time and memory are its alone.
void run_probe(const Probe& probe, const Setting& setting, Seconds length, int crowd);

} // namespace bench
