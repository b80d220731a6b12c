#include "measure.hpp"
#include "options.hpp"
#include "report.hpp"

#include <examples/private_server.hpp>

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>
#include <thread>

namespace bench {
namespace {

std::vector<Series> compare(const Workload& workload, const Options& options,
                            const Endpoint& server) {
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
            contenders[turn].samples.push_back(
                measure(workload, entrants[turn], server, options.length));
        }
    }
    return contenders;
}

void run(const Options& options, const Endpoint& server) {
    fmt::print("Medians of {} runs of {} s, on {} cores, with redis-server on loopback TCP.\n",
               options.repeats, options.length.count(), std::thread::hardware_concurrency());
    for (const Workload& workload : options.workloads) {
        print_table(workload, compare(workload, options, server));
    }
    if (!options.workloads.empty()) {
        print_legend();
    }
    for (const SchedulerWorkload& workload : options.scheduler_workloads) {
        report(workload, server, options.length * options.repeats);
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
        const int status = with_private_server([&](const std::string& url, int port) {
            bench::run(options, {.url = url, .port = port});
            return 0;
        });
        return status == 0 ? 0 : 1;
    } catch (const std::invalid_argument& error) {
        fmt::print(stderr, "latchkey_bench: {}; see --help\n", error.what());
        return 64;
    } catch (const std::exception& error) {
        fmt::print(stderr, "latchkey_bench: {}\n", error.what());
        return 1;
    }
}
