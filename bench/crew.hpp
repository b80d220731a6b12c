#pragma once

#include "common.hpp"
#include "drivers/driver.hpp"
#include "histogram.hpp"
#include "workload.hpp"

#include <memory>
#include <stdexcept>
#include <vector>

namespace bench {

/// What the threads of a run did while it was measured.
struct Outcome {
    /// For each thread.
    std::vector<double> operations;
    /// With those that outlast the run, or starving a thread throughout would not show.
    Histogram waits{};
    /// The resident size of the largest process.
    double client_bytes = 0;
    /// How long a JVM's compilers had work.
    Seconds compiling{};
};

/// A peer left a wait unanswered.
struct Stalled : std::runtime_error {
    Stalled() : runtime_error{"stalled"} {}
};

struct Violation : std::runtime_error {
    Violation() : runtime_error{"a thread got through when it should have waited"} {}
};

/// The client processes of one run. The members are called once each, in this order.
class Crew {
public:
    Crew() = default;
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    virtual ~Crew() = default;

    /// Returns once they are at work, which they must keep up for at least `length`.
    virtual void start(Seconds length) = 0;
    virtual void begin_measuring() = 0;
    virtual void end_measuring() = 0;
    virtual Outcome finish() = 0;
};

/// New processes that run a driver of this program.
std::unique_ptr<Crew> fork_crew(const Workload& workload, const Driver& driver,
                                const Endpoint& server);

} // namespace bench
