#pragma once

#include "crew.hpp"
#include "drivers/driver.hpp"

#include <deque>
#include <memory>

namespace bench {

class PeerProcess;

/// The processes of a driver in another language. They last from run to run, so that what a JIT
/// has compiled is kept, and are stopped in between. A run is four lines on their standard streams:
///
///     in   PATTERN NAME PORT REPLICA_PORT FIRST LAST PER_CLIENT PARTIES PERMITS WORK SETTLING NAP
///     out  ready
///     in   START END GIVE_UP
///     out  done [THREAD ASKED GRANTED LEFT]...      or: stalled
///
/// A process runs the threads FIRST to LAST, with a client for each PER_CLIENT of them, and notes
/// each operation as an `Entry`. Times are nanoseconds of `CLOCK_MONOTONIC`. The rest is as in
/// `Workload`, with the pattern `permits` for a semaphore.
class Peer {
public:
    /// With `unshared`, each process is given a name of its own, which the checks must catch.
    Peer(const Driver& driver, bool unshared);
    Peer(const Peer&) = delete;
    Peer& operator=(const Peer&) = delete;
    ~Peer();

    std::unique_ptr<Crew> crew(const Workload& workload, const Endpoint& server);

    /// Lets JVMs compile what they have queued, which they hardly get to beside 64 threads.
    void let_compile(Clock::time_point deadline);

private:
    class PeerCrew;

    void signal_all(int number);

    Driver driver_;
    bool unshared_;
    std::deque<std::unique_ptr<PeerProcess>> processes_;
};

} // namespace bench
