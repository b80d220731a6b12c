#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace bench {
namespace {

constexpr std::string_view row = "  {:<10}{:>9}{:>7}{:>9}{:>9}{:>9}{:>10}{:>9}{:>8}{}\n";

/// The run in the middle by one figure.
template <class Figure>
Sample middle(const Series& series, Figure Sample::* figure) {
    std::vector<Sample> sorted = series.samples;
    std::ranges::sort(sorted, {}, figure);
    return sorted[sorted.size() / 2];
}

template <class Figure>
Figure median(const Series& series, Figure Sample::* figure) {
    return middle(series, figure).*figure;
}

std::string format_spread(const Series& series) {
    const auto [slowest, fastest] = std::ranges::minmax(series.samples, {}, &Sample::rate);
    return fmt::format("{:.0f}%",
                       100 * (fastest.rate - slowest.rate) / median(series, &Sample::rate));
}

std::string format_shares(const Series& series) {
    const Sample typical = middle(series, &Sample::rate);
    std::string text;
    for (const double share : typical.shares) {
        text += fmt::format("{}{:.0f}", text.empty() ? "  " : " ", 100 * share);
    }
    return text;
}

/// The pause between latches sets their rate, so they are compared by the wait.
bool has_rate(const Workload& workload) {
    return workload.pattern != Pattern::latch;
}

double speed(const Workload& workload, const Series& series) {
    return has_rate(workload) ? median(series, &Sample::rate)
                              : 1 / median(series, &Sample::p50_wait).count();
}

void print_row(const Workload& workload, const Series& series) {
    fmt::print(row, series.driver,
               has_rate(workload) ? fmt::format("{:.0f}", median(series, &Sample::rate)) : "-",
               has_rate(workload) ? format_spread(series) : "-",
               format_time(median(series, &Sample::p50_wait)),
               format_time(median(series, &Sample::p99_wait)),
               format_time(median(series, &Sample::longest_wait)),
               format_time(median(series, &Sample::server_cpu)),
               fmt::format("{:.2f}", median(series, &Sample::server_commands)),
               fmt::format("{:.1f} MB", median(series, &Sample::client_bytes) / 1e6),
               format_shares(series));
}

} // namespace

void print_table(const Workload& workload, const std::vector<Series>& contenders) {
    fmt::print("\n{}: {}\n", workload.name, workload.description);
    fmt::print(row, "", "rate", "spread", "p50", "p99", "longest", "cpu", "commands", "memory",
               contenders.front().samples.front().shares.empty() ? "" : "  shares");
    for (const Series& series : contenders) {
        print_row(workload, series);
    }
    const Series& first = contenders.front();
    for (std::size_t other = 1; other < contenders.size(); ++other) {
        fmt::print("  {} is {:.2f}x as fast as {}\n", first.driver,
                   speed(workload, first) / speed(workload, contenders[other]),
                   contenders[other].driver);
    }
    std::fflush(stdout);
}

void print_legend() {
    fmt::print(R"(
rate               operations a second: pairs of acquire and release, or rounds
spread             the fastest run less the slowest, over the median
p50, p99, longest  the wait
cpu, commands      the server's, for each operation, with the commands that scripts call
memory             the peak resident size of the largest client process
shares             each process's percentage of the operations, in the median run
)");
}

} // namespace bench
