#pragma once

#include "drivers/driver.hpp"
#include "scoreboard.hpp"
#include "workload.hpp"

#include <cstddef>
#include <span>

namespace bench {

/// One thread of a run. Its loops check the guarantee of the primitive as they go.
struct Worker {
    const Workload& workload;
    Scoreboard& board;
    Session& session;
    /// One for each thread of the run.
    std::span<Tally> tallies;
    std::size_t index;
};

/// Does the workload until the run ends.
void work(const Worker& worker);

} // namespace bench
