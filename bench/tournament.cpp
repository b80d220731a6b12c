#include "tournament.hpp"

namespace bench {

void Tournament::warm_up(std::list<Testbed>& testbeds) {
    for (const Driver& driver : options_.drivers) {
        if (!driver.has_jit() || options_.warm_up == Seconds::zero()) {
            continue;
        }
        const auto start = Clock::now();
        const auto deadline = start + std::chrono::ceil<Clock::duration>(options_.warm_up);
        double busy = 1;
        while (busy >= settled_compiling && Clock::now() < deadline) {
            busy = rehearse(driver, testbeds, deadline);
        }
        fmt::print("Warmed up {} for {:.0f} s.\n", driver.name,
                   Seconds{Clock::now() - start}.count());
    }
}

double Tournament::rehearse(const Driver& driver, std::list<Testbed>& testbeds,
                            Clock::time_point deadline) {
    Series pass{driver};
    const auto run = [&](const Workload& workload, Testbed& testbed, Seconds length) {
        if (Clock::now() < deadline) {
            run_once(workload, testbed, length, pass);
            peers_.at(driver.name).let_compile(deadline);
        }
    };
    // A process that mostly waits for a lock would take minutes to call its code often enough.
    constexpr Workload drill{"drill", "", Pattern::new_names, 8, 1};
    run(drill, testbeds.front(), Seconds{3});
    for (Testbed& testbed : testbeds) {
        for (const Workload& workload : options_.workloads) {
            if (driver.runs(workload.name)) {
                run(workload, testbed, Seconds{0.3});
            }
        }
    }
    double busy = 0;
    for (const Sample& sample : pass.samples) {
        busy += sample.compiling / static_cast<double>(pass.samples.size());
    }
    return busy;
}

Comparison Tournament::compare(const Workload& workload, Testbed& testbed) {
    Comparison comparison{workload, testbed.setting(), testbed.round_trip()};
    for (const Driver& driver : options_.drivers) {
        if (driver.runs(workload.name)) {
            comparison.contenders.push_back({driver});
        }
    }
    // Holds with nothing inside would hardly ever overlap, even with no lock at all.
    if (workload.is_contended()) {
        Workload drowsy = workload;
        drowsy.nap = std::chrono::milliseconds{1};
        for (Series unmeasured : comparison.contenders) {
            run_once(drowsy, testbed, options_.length / 10, unmeasured);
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
