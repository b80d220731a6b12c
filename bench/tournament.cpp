#include "tournament.hpp"

#include <algorithm>
#include <cstdio>

namespace bench {

void Tournament::warm_up(std::list<Testbed>& testbeds) {
    constexpr Seconds length{0.3};
    for (const Driver& driver : options_.drivers) {
        const auto start = Clock::now();
        const auto deadline = start + std::chrono::ceil<Clock::duration>(options_.warm_up);
        const auto has_time = [&] { return Clock::now() < deadline; };
        for (bool settled = !driver.has_jit(); !settled && has_time();) {
            Series pass{driver};
            for (Testbed& testbed : testbeds) {
                for (const Workload& workload : options_.workloads) {
                    if (driver.runs(workload.name) && has_time()) {
                        run_once(workload, testbed, length, pass);
                        peers_.at(driver.name).let_compile(deadline);
                    }
                }
            }
            double compiling = 0;
            for (const Sample& sample : pass.samples) {
                compiling += sample.compiling / static_cast<double>(pass.samples.size());
            }
            settled = compiling < settled_compiling;
            if (compiling > 0 && (settled || !has_time())) {
                fmt::print(
                    "After {:.0f} s of warming up, the JIT of {} is busy {:.0f}% of the time.\n",
                    Seconds{Clock::now() - start}.count(), driver.name, 100 * compiling);
                std::fflush(stdout);
            }
        }
    }
}

Comparison Tournament::compare(const Workload& workload, Testbed& testbed) {
    Comparison comparison{workload, testbed.setting(), testbed.round_trip()};
    for (const Driver& driver : options_.drivers) {
        if (driver.runs(workload.name)) {
            comparison.contenders.push_back({driver});
        }
    }
    // Drivers take turns, so that a drift in the machine's speed touches them all alike.
    for (int repeat = 0; repeat < options_.repeats; ++repeat) {
        for (Series& series : comparison.contenders) {
            run_once(workload, testbed, options_.length, series);
        }
    }
    return comparison;
}

void Tournament::run_once(const Workload& workload, Testbed& testbed, Seconds length,
                          Series& series) {
    const Driver& driver = series.driver;
    try {
        const auto crew = driver.is_peer()
                              ? peers_.try_emplace(driver.name, driver, options_.unshared)
                                    .first->second.crew(workload, testbed.endpoint())
                              : fork_crew(workload, driver, testbed.endpoint());
        series.samples.push_back(measure(workload, *crew, testbed, length));
    } catch (const Stalled&) {
        ++series.stalls;
    } catch (const std::runtime_error& error) {
        throw std::runtime_error{
            fmt::format("{} with {}: {}", workload.name, driver.name, error.what())};
    }
}

} // namespace bench
