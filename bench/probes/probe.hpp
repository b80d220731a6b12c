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

    [[nodiscard]] const std::string& url() const { return testbed.endpoint().url; }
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
void measure_holds(const Trial& trial);
void measure_queue(const Trial& trial);
void measure_parties(const Trial& trial);
void measure_audience(const Trial& trial);
void measure_expiry(const Trial& trial);
void measure_commands(const Trial& trial);
void measure_footprint(const Trial& trial);
void measure_shards(const Trial& trial);

inline constexpr std::array probes{
    Probe{"lateness", "from a tick until its job starts; one job on three replicas",
          measure_lateness, false},
    Probe{"idle", "a scheduler whose 10,000 jobs are not due", measure_idleness, false},
    Probe{"holds", "one client renews ten crowds of holds, for at least a lease", measure_holds},
    Probe{"queue", "a hand-over of a fair lock, with 10 waiters and with a crowd", measure_queue},
    Probe{"parties", "a party's pass through a barrier of 10 and of a crowd", measure_parties},
    Probe{"audience", "a latch wakes a crowd of waiters", measure_audience},
    Probe{"expiry", "a lock passes over a crowd of dead waiters", measure_expiry},
    Probe{"commands", "the command line, from start to exit", measure_commands},
    Probe{"footprint", "the memory of a small client: latchkey lock, as it holds",
          measure_footprint},
    Probe{"shards", "server CPU for an operation on Cluster, with 3 and with 6 shards",
          measure_shards},
};

/// Gives it new servers, and a process of its own, so that processor time and memory are its alone.
void run_probe(const Probe& probe, const Setting& setting, Seconds length, int crowd);

} // namespace bench
