#include "comparison.hpp"

#include <algorithm>

namespace bench {
namespace {

const Series* fastest(const Comparison& comparison,
                      const std::function<bool(const Driver&)>& counts) {
    const Series* best = nullptr;
    for (const Series& series : comparison.contenders) {
        if (counts(series.driver) && !series.samples.empty() &&
            (!best || comparison.speed(series) > comparison.speed(*best))) {
            best = &series;
        }
    }
    return best;
}

} // namespace

Sample Series::median() const {
    auto pick = [sorted = samples](auto figure) mutable {
        std::ranges::sort(sorted, {}, figure);
        return sorted.at(sorted.size() / 2);
    };
    Sample typical = pick(&Sample::rate);
    for (const auto figure :
         {&Sample::p50_wait, &Sample::p99_wait, &Sample::longest_wait, &Sample::server_cpu}) {
        typical.*figure = pick(figure).*figure;
    }
    for (const auto figure : {&Sample::server_commands, &Sample::replica_waits,
                              &Sample::client_bytes, &Sample::compiling}) {
        typical.*figure = pick(figure).*figure;
    }
    return typical;
}

double Series::spread() const {
    const auto [slowest, quickest] = std::ranges::minmax(samples, {}, &Sample::rate);
    return (quickest.rate - slowest.rate) / median().rate;
}

double Comparison::speed(const Series& series) const {
    return has_rate() ? series.median().rate : 1 / series.median().p50_wait.count();
}

const Series* Comparison::best_of(std::string_view library) const {
    return fastest(*this, [&](const Driver& driver) { return driver.library() == library; });
}

const Series* Comparison::best_peer() const {
    return fastest(*this, [&](const Driver& driver) {
        return driver.is_peer() || (driver.name == "baseline" && workload.name != "solo");
    });
}

double Comparison::ratio(const Series& series) const {
    const Series* reference = best_peer() ? best_peer() : best_of("baseline");
    const auto has_run = [](const Series& each) { return !each.samples.empty(); };
    return speed(series) /
           speed(reference ? *reference : *std::ranges::find_if(contenders, has_run));
}

} // namespace bench
