#include "measure.hpp"

#include <numeric>
#include <thread>

namespace bench {
namespace {

constexpr double warm_up_fraction = 0.2;

Sample summarise(const Workload& workload, const Outcome& outcome, const Load& first,
                 const Load& last) {
    double operations = std::reduce(outcome.operations.begin(), outcome.operations.end());
    if (operations == 0) {
        throw Stalled{};
    }
    std::vector<double> shares;
    if (workload.is_contended()) {
        shares.resize(workload.processes);
        for (std::size_t thread = 0; thread < outcome.operations.size(); ++thread) {
            shares[thread / workload.threads] += outcome.operations[thread] / operations;
        }
    } else if (workload.pattern == Pattern::barrier) {
        operations /= static_cast<double>(workload.parties()); // every party counts each round
    }
    const Seconds length = last.time - first.time;
    return {.rate = operations / length.count(),
            .p50_wait = outcome.waits.quantile(0.5),
            .p99_wait = outcome.waits.quantile(0.99),
            .longest_wait = outcome.waits.longest(),
            .shares = shares,
            .server_cpu = (last.cpu - first.cpu) / operations,
            .server_commands = (last.commands - first.commands) / operations,
            .replica_waits = (last.replica_waits - first.replica_waits) / operations,
            .client_bytes = outcome.client_bytes,
            .compiling = outcome.compiling / length};
}

} // namespace

Sample measure(const Workload& workload, Crew& crew, Testbed& testbed, Seconds length) {
    testbed.flush();
    crew.start(length * (1 + warm_up_fraction));
    std::this_thread::sleep_for(length * warm_up_fraction);

    const Load first = testbed.load();
    crew.begin_measuring();
    std::this_thread::sleep_for(length);
    crew.end_measuring();
    const Load last = testbed.load();
    return summarise(workload, crew.finish(), first, last);
}

} // namespace bench
