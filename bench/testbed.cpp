#include "testbed.hpp"

#include "delay.hpp"
#include "histogram.hpp"
#include "testing/posix.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <vector>

namespace bench {
namespace {

using latchkey::testing::ReservedPort;
using latchkey::testing::ServerOptions;
using std::to_string;

/// The rest of the line of `INFO` that starts so, or zero.
std::string after(const std::string& info, const std::string& start) {
    const std::size_t found = info.find('\n' + start);
    const std::size_t from = found + 1 + start.size();
    return found == std::string::npos ? "0" : info.substr(from, info.find('\r', from) - from);
}

Seconds median_round_trip(int port) {
    Connection redis{port};
    Histogram times;
    for (int ping = 0; ping < 101; ++ping) {
        const auto sent = Clock::now();
        redis.call({"PING"});
        times.add(Clock::now() - sent);
    }
    return times.quantile(0.5);
}

} // namespace

std::string Setting::name() const {
    std::string text = shards > 1 ? fmt::format("{} shards", shards) : "one server";
    if (replicas > 0) {
        text += fmt::format(" with {} replica{}", replicas, replicas > 1 ? "s" : "");
    }
    return delay > Seconds{} ? fmt::format("{}, {:g} ms away", text, delay.count() * 1e3) : text;
}

Testbed::Testbed(const Setting& setting) : setting_{setting} {
    if (setting.shards > 1) {
        form_cluster();
    } else {
        primaries_.emplace_back(
            servers_.emplace_back(ServerOptions{.arguments = {"--repl-diskless-sync-delay", "0"}})
                .port());
    }
    endpoint_ = {.url = servers_.front().url(), .port = servers_.front().port()};
    for (int replica = 0; replica < setting.replicas; ++replica) {
        add_replica();
    }
    if (setting.delay > Seconds{}) {
        add_delay();
    }
    round_trip_ = median_round_trip(endpoint_.port);
}

void Testbed::add_replica() {
    const ServerOptions options{
        .arguments = {"--replicaof", "127.0.0.1", to_string(servers_.front().port())}};
    endpoint_.replica_port = servers_.emplace_back(options).port();
    const auto replicas = std::ssize(servers_) - 1;
    await("a replica", [&] {
        flush();
        return primaries_.front().call({"WAIT", to_string(replicas), "100"}).number == replicas;
    });
}

void Testbed::form_cluster() {
    constexpr int slots = 16384;
    std::vector<std::pair<std::string, std::string>> earlier;
    for (int shard = 0; shard < setting_.shards; ++shard) {
        const ReservedPort bus;
        const ServerOptions options{
            .arguments = {"--cluster-enabled", "yes", "--cluster-port", to_string(bus.number)}};
        const int port = servers_.emplace_back(options).port();
        Connection& node = primaries_.emplace_back(port);
        node.call({"CLUSTER", "SET-CONFIG-EPOCH", to_string(shard + 1)});
        node.call({"CLUSTER", "ADDSLOTSRANGE", to_string(shard * slots / setting_.shards),
                   to_string((shard + 1) * slots / setting_.shards - 1)});
        for (const auto& [other_port, other_bus] : earlier) {
            node.call({"CLUSTER", "MEET", "127.0.0.1", other_port, other_bus});
        }
        earlier.emplace_back(to_string(port), to_string(bus.number));
    }
    await("the cluster", [&] {
        return std::ranges::all_of(primaries_, [](Connection& node) {
            return node.call({"CLUSTER", "INFO"}).text.starts_with("cluster_state:ok");
        });
    });
}

void Testbed::add_delay() {
    const ReservedPort front;
    latchkey::testing::checked(listen(front.socket.get(), SOMAXCONN), "listen");
    relay_.emplace([&]() -> int {
        relay_with_delay(front.socket.get(), servers_.front().port(),
                         std::chrono::round<std::chrono::nanoseconds>(setting_.delay));
    });
    endpoint_.port = front.number;
    endpoint_.url = fmt::format("redis://127.0.0.1:{}?min_uptime=0", front.number);
}

void Testbed::flush() {
    for (Connection& primary : primaries_) {
        primary.call({"FLUSHALL"});
    }
}

Load Testbed::load() {
    Load sum;
    for (Connection& primary : primaries_) {
        const std::string info = primary.call({"INFO", "cpu", "stats", "commandstats"}).text;
        const auto number = [&](const char* start) { return std::stod(after(info, start)); };
        sum.cpu += Seconds{number("used_cpu_sys:") + number("used_cpu_user:")};
        sum.commands += number("total_commands_processed:");
        sum.replica_waits += number("cmdstat_wait:calls=");
    }
    sum.time = Clock::now();
    return sum;
}

std::string Testbed::server_version() {
    const std::string info = primaries_.front().call({"INFO", "server"}).text;
    const std::string valkey = after(info, "valkey_version:");
    return valkey == "0" ? "Redis " + after(info, "redis_version:") : "Valkey " + valkey;
}

void Testbed::log_slow_scripts() {
    primaries_.front().call(
        {"CONFIG", "SET", "slowlog-log-slower-than", "500", "slowlog-max-len", "100000"});
}

std::string Testbed::longest_script() {
    constexpr std::string_view summarise_log = R"(
        local longest, too_long = 0, 0
        for _, entry in ipairs(redis.call('SLOWLOG', 'GET', -1)) do
            longest = math.max(longest, entry[3])
            too_long = too_long + (entry[3] > 10000 and 1 or 0)
        end
        return longest == 0 and 'no script over 0.5 ms'
            or string.format('longest script %.1f ms, %d over 10 ms', longest / 1000, too_long))";
    std::string summary = primaries_.front().call({"EVAL", summarise_log, "0"}).text;
    primaries_.front().call({"SLOWLOG", "RESET"});
    return summary;
}

} // namespace bench
