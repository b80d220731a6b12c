#pragma once

#include "options.hpp"
#include "peers/peer.hpp"
#include "report/comparison.hpp"
#include "testbed.hpp"

#include <list>
#include <map>

namespace bench {

/// Runs the chosen drivers against each other.
class Tournament {
public:
    explicit Tournament(const Options& options) : options_{options} {}

    /// Runs each peer until a whole pass over the workloads and settings leaves its JIT idle.
    void warm_up(std::list<Testbed>& testbeds);

    Comparison compare(const Workload& workload, Testbed& testbed);

private:
    /// One pass. Returns the share of it in which a JVM's compilers had work.
    double rehearse(const Driver& driver, std::list<Testbed>& testbeds, Clock::time_point deadline);
    void run_once(const Workload& workload, Testbed& testbed, Seconds length, Series& series);

    const Options& options_;
    std::map<std::string_view, Peer> peers_;
};

} // namespace bench
