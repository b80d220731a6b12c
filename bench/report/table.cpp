#include "report.hpp"

namespace bench {
namespace {

constexpr std::string_view table_row = "  {:<20}{:>7}{:>7}{:>7}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}{}\n";

std::string format_notes(const Comparison& comparison, const Series& series) {
    const Sample typical = series.median();
    std::string text;
    for (const double share : typical.shares) {
        text += fmt::format("{}{:.0f}", text.empty() ? "  " : " ", 100 * share);
    }
    if (&series == comparison.best_peer()) {
        text += "  (best peer)";
    }
    if (comparison.setting.replicas > 0 && typical.replica_waits == 0) {
        text += "  (no WAIT for the replica)";
    }
    if (typical.compiling >= settled_compiling) {
        text += fmt::format("  (JIT busy {:.0f}%)", 100 * typical.compiling);
    }
    if (series.stalls > 0) {
        text += fmt::format("  (stalled in {} more)", series.stalls);
    }
    return text;
}

void print_row(const Comparison& comparison, const Series& series) {
    if (series.samples.empty()) {
        fmt::print("  {:<20}stalled in every run\n", series.driver.name);
        return;
    }
    const Sample typical = series.median();
    fmt::print(table_row, series.driver.name,
               comparison.has_rate() ? fmt::format("{:.0f}", typical.rate) : "-",
               fmt::format("{:.2f}", comparison.ratio(series)),
               comparison.has_rate() ? fmt::format("{:.0f}%", 100 * series.spread()) : "-",
               format_time(typical.p50_wait), format_time(typical.p99_wait),
               format_time(typical.longest_wait), format_time(typical.server_cpu),
               fmt::format("{:.2f}", typical.server_commands),
               fmt::format("{:.1f} MB", typical.client_bytes / 1e6),
               format_notes(comparison, series));
}

} // namespace

void print_table(const Comparison& comparison) {
    fmt::print("\n{}: {}\n", comparison.workload.name, comparison.workload.description);
    fmt::print(table_row, "", "rate", "ratio", "spread", "p50", "p99", "longest", "cpu", "commands",
               "memory", comparison.workload.is_contended() ? "  shares" : "");
    for (const Series& series : comparison.contenders) {
        print_row(comparison, series);
    }
}

void print_legend() {
    fmt::print(R"(
rate               operations a second: pairs of acquire and release, or rounds
ratio              the speed over the best peer's, or else the baseline's; for latch, by the p50
spread             the fastest run less the slowest, over the median
p50, p99, longest  the wait
cpu, commands      the primary's, for each operation, with the commands that scripts call
memory             the resident size of the largest client process
shares             each process's percentage of the operations, in the median run
)");
}

void print_targets(std::span<const Comparison> comparisons) {
    const Setting* heading = nullptr;
    for (const Comparison& comparison : comparisons) {
        for (const Target& target : check_targets(comparison)) {
            if (!heading || *heading != comparison.setting) {
                heading = &comparison.setting;
                fmt::print("\nTargets on {}\n", heading->name());
            }
            fmt::print("  {:<8}{:<9}{:>7.2f}  {}\n", target.met ? "met" : "MISSED",
                       comparison.workload.name, target.figure, target.aim);
        }
    }
}

} // namespace bench
