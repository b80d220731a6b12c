#include "torture/check/check.hpp"
#include "torture/run/run.hpp"
#include "torture/worker.hpp"

#include <fmt/format.h>

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <stdexcept>

namespace latchkey::torture {
namespace {

using Seconds = std::chrono::duration<double>;

struct Totals {
    int faults = 0;
    int failovers = 0;
    std::size_t violations = 0;
    bool passed = true;
};

void print_counts(std::string_view title, const std::map<std::string, int>& counts) {
    fmt::print("  {}:{}\n", title, counts.empty() ? " none" : "");
    for (const auto& [name, count] : counts) {
        fmt::print("    {:>7}  {}\n", count, name);
    }
}

void print_violations(const Findings& findings) {
    constexpr int shown_of_each = 3;
    std::map<std::string, int> counts;
    for (const Violation& violation : findings.violations) {
        if (++counts[std::string{describe(violation.rule)}] <= shown_of_each) {
            fmt::print("  VIOLATION: {}\n", describe(violation.rule));
            for (const Record& record : violation.evidence) {
                fmt::print("      {}\n", to_line(record));
            }
        }
    }
    print_counts("violations", counts);
}

void report(const std::string& path, const Options& options, Totals& totals) {
    HistoryReader reader{path};
    const History& history = reader.read();
    if (history.empty()) {
        throw std::runtime_error{path + " has no records"};
    }
    std::map<std::string, int> faults;
    int fault_count = 0;
    int failovers = 0;
    Time slowest_recovery{};
    for (const Record& record : history) {
        if (record.kind == "fault") {
            ++faults[record.object];
            ++fault_count;
        } else if (record.kind == "failover") {
            ++failovers;
        } else if (record.kind == "calm") {
            slowest_recovery = std::max(slowest_recovery, record.time - record.time_of("from"));
        }
    }

    const Findings findings = check(history);
    fmt::print("\n{}: {:.0f} s, {} records, {} faults, {} failovers\n", path,
               Seconds{history.back().time - history.front().time}.count(), history.size(),
               fault_count, failovers);
    print_counts("faults", faults);
    print_counts("checked", findings.seen);
    fmt::print("  longest wait for all to make progress: {:.1f} s\n",
               Seconds{slowest_recovery}.count());
    fmt::print("  resources, early and late:{}\n",
               findings.trends.empty() ? " too short to tell" : "");
    for (const auto& [name, trend] : findings.trends) {
        fmt::print("    {:>7}  {:>7}  {}\n", trend.early, trend.late, name);
    }
    print_counts("excused as stated limits", findings.excused);
    print_violations(findings);

    totals.faults += fault_count;
    totals.failovers += failovers;
    totals.violations += findings.violations.size();
    totals.passed &=
        options.expect_overlap ? findings.breaks(Rule::exclusion) : findings.violations.empty();
}

double cpu_seconds() {
    double seconds = 0;
    for (const auto whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        ::getrusage(whose, &usage);
        seconds += static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
    }
    return seconds;
}

void run_all(const Options& options, Totals& totals) {
    fmt::print("Striking for {} with --seed {}\n", to_string(options.duration), options.seed);
    std::fflush(stdout);
    std::vector<std::pair<std::string, std::future<void>>> runs;
    for (const std::string& topology : options.topologies) {
        const auto path =
            fmt::format("{}/{}-{}.history", options.directory, topology, options.seed);
        runs.emplace_back(path, std::async(std::launch::async, run, options, topology, path));
    }
    for (auto& [path, ended] : runs) {
        try {
            ended.get();
        } catch (const std::exception& error) {
            fmt::print("\n{} was cut short: {}\n", path, error.what());
            totals.passed = false;
        }
    }
    for (const auto& [path, ended] : runs) {
        report(path, options, totals);
    }
}

int torture(const std::vector<std::string>& arguments) {
    if (!arguments.empty() && arguments.front() == "worker") {
        run_worker(arguments);
        return 0;
    }
    const Options options = parse_options(arguments);
    if (options.help) {
        print_help();
        return 0;
    }
    Totals totals;
    options.recheck.empty() ? run_all(options, totals) : report(options.recheck, options, totals);
    fmt::print("\n{}: {} faults, {} failovers, {} violations{}; {} s of CPU\n",
               totals.passed ? "Passed" : "FAILED", totals.faults, totals.failovers,
               totals.violations, options.expect_overlap ? " (an overlap was expected)" : "",
               cpu_seconds());
    return totals.passed ? 0 : 1;
}

} // namespace
} // namespace latchkey::torture

int main(int count, char** words) {
    try {
        return latchkey::torture::torture({words + 1, words + count});
    } catch (const std::exception& error) {
        fmt::print(stderr, "torture: {}\n", error.what());
        return 2;
    }
}
