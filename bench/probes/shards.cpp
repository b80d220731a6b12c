#include "probe.hpp"
#include "report/comparison.hpp"

namespace bench {

void measure_shards(const Trial& trial) {
    constexpr int repeats = 3;
    std::array testbeds{Testbed{{.shards = 3}}, Testbed{{.shards = 6}}};
    const Driver& driver = drivers.front();
    for (const Workload& workload : workloads) {
        if (workload.pattern == Pattern::latch) {
            continue; // it pauses so much that the servers' idling would be most of the figure
        }
        std::array series{Series{driver}, Series{driver}};
        for (std::size_t turn = 0; turn < 2 * std::size_t{repeats}; ++turn) {
            Testbed& testbed = testbeds.at(turn % 2);
            const auto crew = fork_crew(workload, driver, testbed.endpoint());
            series.at(turn % 2).samples.push_back(
                measure(workload, *crew, testbed, trial.length / (2 * repeats)));
        }
        const Seconds three = series[0].median().server_cpu;
        const Seconds six = series[1].median().server_cpu;
        fmt::print("  {:<9}{:>8} on 3, {:>8} on 6: {:.2f}x\n", workload.name, format_time(three),
                   format_time(six), six / three);
    }
}

} // namespace bench
