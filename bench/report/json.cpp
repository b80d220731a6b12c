#include "report.hpp"

#include <nlohmann/json.hpp>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const Sample& sample) {
    return {{"per_second", sample.rate},
            {"p50_wait_seconds", sample.p50_wait.count()},
            {"p99_wait_seconds", sample.p99_wait.count()},
            {"longest_wait_seconds", sample.longest_wait.count()},
            {"shares", sample.shares},
            {"server_cpu_seconds", sample.server_cpu.count()},
            {"server_commands", sample.server_commands},
            {"replica_waits", sample.replica_waits},
            {"client_bytes", sample.client_bytes},
            {"jit_busy", sample.compiling}};
}

Json describe(const Comparison& comparison, const Series& series) {
    Json json{{"driver", series.driver.name}, {"stalls", series.stalls}};
    if (!series.samples.empty()) {
        json["best_peer"] = &series == comparison.best_peer();
        json["ratio"] = comparison.ratio(series);
        json["spread"] = series.spread();
        json["median"] = describe(series.median());
    }
    for (const Sample& sample : series.samples) {
        json["runs"].push_back(describe(sample));
    }
    return json;
}

} // namespace

std::string to_json(const std::string& method, std::span<const Comparison> comparisons) {
    Json all{{"method", method}};
    for (const Comparison& comparison : comparisons) {
        Json json{{"workload", comparison.workload.name},
                  {"threads", comparison.workload.parties()},
                  {"setting", comparison.setting.name()},
                  {"round_trip_seconds", comparison.round_trip.count()}};
        for (const Series& series : comparison.contenders) {
            json["contenders"].push_back(describe(comparison, series));
        }
        for (const Target& target : check_targets(comparison)) {
            json["targets"].push_back(
                {{"aim", target.aim}, {"figure", target.figure}, {"met", target.met}});
        }
        all["comparisons"].push_back(json);
    }
    return all.dump(2) + '\n';
}

} // namespace bench
