#include "histogram.hpp"
#include "probe.hpp"

#include <latchkey/scheduler.hpp>

#include <fmt/format.h>

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <list>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

using namespace std::chrono_literals;

namespace bench {
namespace {

double in_milliseconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double, std::milli>{time}.count();
}

} // namespace

// The server is on this machine, so its clock is ours.
void measure_lateness(const Trial& trial) {
    constexpr auto period = 50ms;
    std::mutex mutex;
    Histogram lateness;
    std::set<latchkey::Timestamp> ticks;
    bool repeated = false;
    auto from = latchkey::Timestamp::max();
    const auto job = [&](const latchkey::Run& run) {
        const auto start = std::chrono::system_clock::now();
        const std::scoped_lock lock{mutex};
        if (run.tick > from) {
            repeated |= !ticks.insert(run.tick).second;
            lateness.add(start - run.tick);
        }
    };
    std::list<latchkey::Scheduler> replicas;
    while (replicas.size() < 3) {
        replicas.emplace_back(latchkey::Client{trial.url()})
            .add("lateness", latchkey::FixedRate{period}, job);
    }
    {
        const std::scoped_lock lock{mutex};
        from = std::chrono::ceil<latchkey::Timestamp::duration>(std::chrono::system_clock::now());
    }
    std::this_thread::sleep_for(std::max<Seconds>(trial.length, 10 * period));
    replicas.clear();
    if (repeated || ticks.empty()) {
        throw std::runtime_error{repeated ? "a tick ran twice" : "no tick ran"};
    }
    fmt::print("  p50 {:.2f} ms   p99 {:.2f} ms   longest {:.2f} ms   {} of {} ticks ran\n",
               in_milliseconds(lateness.quantile(0.5)), in_milliseconds(lateness.quantile(0.99)),
               in_milliseconds(lateness.longest()), ticks.size(),
               (*ticks.rbegin() - *ticks.begin()) / period + 1);
}

void measure_idleness(const Trial& trial) {
    constexpr int jobs = 10'000;
    latchkey::Scheduler scheduler{latchkey::Client{trial.url()}};
    const auto start = std::chrono::steady_clock::now();
    for (int number = 0; number < jobs; ++number) {
        const latchkey::Cron leap_days{fmt::format("0 {} 1 29 2 ?", number % 60), "Asia/Seoul"};
        scheduler.add(fmt::format("idle/{}", number), leap_days, [] {});
    }
    const Seconds adding = std::chrono::steady_clock::now() - start;
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(trial.length);
    const double busy = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("  {:.2f}% of a core   {:.1f} MB at the peak   {:.1f} s to add them\n",
               100 * busy / trial.length.count(), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6,
               adding.count());
}

} // namespace bench
