#pragma once

#include "support/topology/topology.hpp"
#include "torture/history.hpp"
#include "torture/run/seat.hpp"

#include <deque>
#include <memory>

namespace latchkey::torture {

/// What faults act on. The seats belong to the thread of client faults, and the servers and the
/// reader to that of server faults.
struct Stage {
    Journal journal;
    HistoryReader reader;
    std::unique_ptr<test::Topology> servers;
    /// The first is never killed, so that a leak in it would show.
    std::deque<Seat> seats{};
};

} // namespace latchkey::torture
