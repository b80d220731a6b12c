#pragma once

#include "crew.hpp"
#include "testbed.hpp"
#include "workload.hpp"

#include <vector>

namespace bench {

/// Below this share of the time, a JIT counts as settled.
inline constexpr double settled_compiling = 0.05;

/// The figures of one run.
struct Sample {
    /// Operations a second.
    double rate = 0;
    Seconds p50_wait{};
    Seconds p99_wait{};
    Seconds longest_wait{};
    /// Each process's fraction of the operations; empty unless processes compete.
    std::vector<double> shares{};
    /// For each operation. The commands include those that scripts call.
    Seconds server_cpu{};
    double server_commands = 0;
    double replica_waits = 0;
    /// The resident size of the largest client process.
    double client_bytes = 0;
    /// The share of the time in which a JVM's compilers had work.
    double compiling = 0;
};

/// Empties the server, and runs the workload: a warm-up, and then for `length`.
/// Throws if a process fails or stalls, or if the primitive breaks its guarantee.
Sample measure(const Workload& workload, Crew& crew, Testbed& testbed, Seconds length);

} // namespace bench
