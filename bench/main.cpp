#include "measure.hpp"
#include "options.hpp"
#include "report.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>
#include <thread>

namespace bench {
namespace {

std::vector<Series> compare(const Workload& workload, const Options& options, Testbed& testbed) {
    std::vector<Driver> entrants;
    std::vector<Series> contenders;
    for (const Driver& driver : options.drivers) {
        if (driver.runs(workload.name)) {
            entrants.push_back(driver);
            contenders.push_back({.driver = driver.name});
        }
    }
    // Drivers take turns, so that a drift in the machine's speed touches them all alike.
    for (int repeat = 0; repeat < options.repeats; ++repeat) {
        for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
            const auto crew = fork_crew(workload, entrants[turn], testbed.endpoint());
            contenders[turn].samples.push_back(measure(workload, *crew, testbed, options.length));
        }
    }
    return contenders;
}

void run(const Options& options) {
    Testbed testbed{options.setting};
    fmt::print(
        "Medians of {} runs of {} s, on {} cores, with {} on loopback TCP: {}; round trip {}.\n",
        options.repeats, options.length.count(), std::thread::hardware_concurrency(),
        testbed.server_version(), options.setting.name(), format_time(testbed.round_trip()));
    for (Workload workload : options.workloads) {
        workload.threads *= static_cast<std::size_t>(options.scale);
        print_table(workload, compare(workload, options, testbed));
    }
    if (!options.workloads.empty()) {
        print_legend();
    }
    for (const SchedulerWorkload& workload : options.scheduler_workloads) {
        report(workload, testbed.endpoint(), options.length * options.repeats);
    }
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    try {
        const bench::Options options = bench::parse_options({argv + 1, argv + argc});
        if (options.help) {
            bench::print_help();
            return 0;
        }
        bench::run(options);
        return 0;
    } catch (const std::invalid_argument& error) {
        fmt::print(stderr, "latchkey_bench: {}; see --help\n", error.what());
        return 64;
    } catch (const std::exception& error) {
        fmt::print(stderr, "latchkey_bench: {}\n", error.what());
        return 1;
    }
}
