// Progress, errors and resources.
//
//     aim AIM                     something that has to keep happening
//     progress AIM asked          it happened, in a step that began at `asked`
//     calm - from                 there has been no fault since `from`, and the run waits no longer
//     error WHERE # message
//     gauge NAME value slack      it may be `slack` higher late in the run than early
//     bounded NAME value limit

#include "torture/check/rules.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace latchkey::torture {
namespace {

/// Gauges are read once a round. The first reading is of a run that is still warming up.
constexpr std::size_t fewest_readings = 7;

std::int64_t median(std::span<const Record* const> readings) {
    std::multiset<std::int64_t> values;
    for (const Record* reading : readings) {
        values.insert((*reading)["value"]);
    }
    return *std::next(values.begin(), std::ssize(values) / 2);
}

bool progressed(const Records& steps, Time from, Time to) {
    const auto first = std::ranges::lower_bound(steps, from, {}, &Record::time);
    const auto last = std::ranges::upper_bound(steps, to, {}, &Record::time);
    return std::any_of(first, last,
                       [&](const Record* step) { return step->time_of("asked") >= from; });
}

} // namespace

bool all_progressed(const History& history, Time since) {
    std::set<std::string_view> aims;
    std::set<std::string_view> met;
    for (const Record& record : history) {
        if (record.kind == "aim") {
            aims.insert(record.object);
        } else if (record.time >= since && record.kind == "progress" &&
                   record.time_of("asked") >= since) {
            met.insert(record.object);
        }
    }
    return std::ranges::includes(met, aims);
}

void check_progress(const Index& index, Findings& findings) {
    for (const Record* calm : index.of("calm", "-")) {
        for (const auto& [aim, declared] : index.all("aim")) {
            if (!progressed(index.of("progress", aim), calm->time_of("from"), calm->time)) {
                accuse(findings, Rule::progress, {declared.front(), calm});
            }
        }
    }
    for (const auto& [where, errors] : index.all("error")) {
        for (const Record* error : errors) {
            accuse(findings, Rule::no_errors, {error});
        }
    }
}

void check_resources(const Index& index, Findings& findings) {
    for (const auto& [name, readings] : index.all("gauge")) {
        if (readings.size() < fewest_readings) {
            continue;
        }
        const auto settled = std::span{readings}.subspan(1);
        const std::size_t third = settled.size() / 3;
        const Trend trend{median(settled.first(third)), median(settled.last(third))};
        findings.trends[std::string{name}] = trend;
        if (trend.late > trend.early + (*readings.back())["slack"]) {
            accuse(findings, Rule::flat, {settled.front(), settled.back()});
        }
    }
    for (const auto& [name, readings] : index.all("bounded")) {
        for (const Record* reading : readings) {
            if ((*reading)["value"] > (*reading)["limit"]) {
                accuse(findings, Rule::flat, {reading});
            }
        }
    }
}

} // namespace latchkey::torture
