#include "options.hpp"
#include "report/report.hpp"
#include "tournament.hpp"

#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <thread>

namespace bench {
namespace {

void save(const std::string& path, const std::string& content) {
    if (!(std::ofstream{path} << content << std::flush)) {
        throw std::runtime_error{"cannot write " + path};
    }
    fmt::print("Wrote {}\n", path);
}

void run_workloads(const Options& options) {
    std::list<Testbed> testbeds(options.settings.begin(), options.settings.end());
    const std::string method = fmt::format(
        "Medians of {} interleaved runs of {} s{}, on {} cores, with {} on loopback TCP",
        options.repeats, options.length.count(),
        options.scale > 1 ? fmt::format(" with {} times the threads", options.scale) : "",
        std::thread::hardware_concurrency(), testbeds.front().server_version());
    fmt::print("{}.\n", method);

    Tournament tournament{options};
    tournament.warm_up(testbeds);
    std::vector<Comparison> comparisons;
    for (Testbed& testbed : testbeds) {
        fmt::print("\n== On {}; a round trip takes {}\n", testbed.setting().name(),
                   format_time(testbed.round_trip()));
        for (const Workload& workload : options.workloads) {
            print_table(comparisons.emplace_back(tournament.compare(workload, testbed)));
        }
    }
    print_legend();
    if (options.peers) {
        print_targets(comparisons);
    }
    if (!options.output.empty()) {
        save(options.output + ".json", to_json(method, comparisons));
        save(options.output + ".svg", to_svg(method, comparisons));
    }
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        const bench::Options options = bench::parse_options({argv + 1, argv + argc});
        if (options.help) {
            bench::print_help();
            return 0;
        }
        if (!options.workloads.empty()) {
            bench::run_workloads(options);
        }
        for (const bench::Probe& probe : options.probes) {
            bench::run_probe(probe, options.settings.front(), options.length * options.repeats,
                             options.crowd);
        }
        return 0;
    } catch (const std::invalid_argument& error) {
        fmt::print(stderr, "latchkey_bench: {}; see --help\n", error.what());
        return 64;
    } catch (const std::exception& error) {
        fmt::print(stderr, "latchkey_bench: {}\n", error.what());
        return 1;
    }
}
