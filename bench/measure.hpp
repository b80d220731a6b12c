#pragma once

#include "drivers/driver.hpp"
#include "workload.hpp"

#include <chrono>
#include <vector>

namespace bench {

using Seconds = std::chrono::duration<double>;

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
    /// The peak resident size of the largest client process.
    double client_bytes = 0;
};

/// Empties the server, and runs the workload in new processes: a warm-up, and then for `length`.
/// Throws if a process fails or stalls, or if the primitive breaks its guarantee.
Sample measure(const Workload& workload, const Driver& driver, const Endpoint& server,
               Seconds length);

} // namespace bench
