#include "redis/vitals.hpp"

#include "redis/protocol.hpp"
#include "redis/scan.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <vector>

namespace latchkey::redis {

std::string vitals_command() {
    return encode({"INFO", "server", "replication", "memory"});
}

Vitals read_vitals(std::string_view info) {
    using std::chrono::microseconds;
    using std::chrono::seconds;

    Vitals vitals;
    std::optional<std::uint32_t> uptime;
    std::optional<std::uint64_t> max_memory;
    microseconds into_second{};
    int online = 0;
    bool lists_replicas = false;
    while (!info.empty()) {
        const auto [name, value] = cut(cut(take_until(info, '\n'), '\r').first, ':');
        if (name == "run_id") {
            vitals.run_id = value;
        } else if (name == "uptime_in_seconds") {
            uptime = read_number<std::uint32_t>(value);
        } else if (name == "server_time_usec") {
            into_second = microseconds{read_number<std::int64_t>(value).value_or(0)} % seconds{1};
        } else if (name == "role") {
            vitals.is_replica = value != "master";
        } else if (name == "connected_slaves") {
            lists_replicas = true;
        } else if (name == "maxmemory") {
            max_memory = read_number<std::uint64_t>(value);
        } else if (name == "maxmemory_policy") {
            vitals.eviction_policy = value;
        } else if (name.starts_with("slave") && value_in(value, "state", ',', '=') == "online") {
            constexpr int longest_lag_seconds = 2; // a replica reports every second
            const auto lag = read_number<int>(value_in(value, "lag", ',', '='));
            ++online;
            if (lag.value_or(0) <= longest_lag_seconds) {
                vitals.offsets_in_touch.push_back(
                    read_number<std::int64_t>(value_in(value, "offset", ',', '=')).value_or(0));
            }
        } else if (name == "master_repl_offset") {
            vitals.offset = read_number<std::int64_t>(value).value_or(0);
        } else if (name == "redis_mode" || name == "server_mode") {
            vitals.is_cluster_node = value == "cluster";
        }
    }
    // Uptime is the difference of two whole seconds, so the start may be at the end of its second.
    if (uptime) {
        vitals.age = seconds{*uptime} - seconds{1} + into_second;
    }
    if (lists_replicas) {
        vitals.replicas = online;
    }
    if (max_memory == 0 || !vitals.eviction_policy.empty()) {
        vitals.evicts = max_memory != 0 && vitals.eviction_policy != "noeviction";
    }
    return vitals;
}

std::optional<Failure> find_fault(const Vitals& vitals, const Settings& settings) {
    if (vitals.is_replica) {
        return passing("it is a read-only replica, and the URL must lead to a primary");
    }
    if (vitals.evicts == true && !settings.allow_eviction) {
        return refusal(fmt::format(
            "the server evicts keys when it is full (maxmemory-policy {}), and could drop a held "
            "lock; set maxmemory-policy to noeviction, or accept that with allow_eviction=true",
            printable(vitals.eviction_policy)));
    }
    std::vector<std::string_view> unknown;
    if (!vitals.evicts && !settings.allow_eviction) {
        unknown.emplace_back("that it never evicts a lock (waive with allow_eviction=true)");
    }
    if (!vitals.age && settings.min_uptime > Duration{}) {
        unknown.emplace_back("that it has not just restarted (waive with min_uptime=0)");
    }
    if (!vitals.replicas && !settings.replicas) {
        unknown.emplace_back("that its replicas have each grant (give their number as replicas=N, "
                             "or waive with replicas=0)");
    }
    if (unknown.empty()) {
        return std::nullopt;
    }
    return refusal(
        fmt::format("without the server's INFO, latchkey cannot make sure {}; allow INFO, "
                    "or add those options to the URL",
                    fmt::join(unknown, ", nor ")));
}

} // namespace latchkey::redis
