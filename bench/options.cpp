#include "options.hpp"

#include <latchkey/duration.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <iterator>
#include <stdexcept>

namespace bench {
namespace {

using namespace std::literals;

template <class Table>
auto find_named(const Table& table, std::string_view kind, std::string_view name) {
    const auto found = std::ranges::find(table, name, &Table::value_type::name);
    if (found == table.end()) {
        throw std::invalid_argument{fmt::format("there is no {} {}", kind, latchkey::quote(name))};
    }
    return *found;
}

template <class Table>
void print_names(std::string_view title, const Table& table) {
    fmt::print("\n{}:\n", title);
    for (const auto& entry : table) {
        fmt::print("  {:<21}{}\n", entry.name, entry.description);
    }
}

Seconds parse_time(std::string_view flag, std::string_view text, std::chrono::seconds most) {
    const Seconds time = latchkey::parse_duration(text).value();
    if (time < Seconds::zero() || time > most) {
        throw std::invalid_argument{fmt::format("{} must be from 0 to {} s", flag, most.count())};
    }
    return time;
}

int parse_count(std::string_view flag, std::string_view text, int least, int most) {
    int count = -1;
    if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < least ||
        count > most) {
        throw std::invalid_argument{
            fmt::format("{} must be a whole number from {} to {}", flag, least, most)};
    }
    return count;
}

void choose(Options& options, std::string_view name) {
    if (name == "wide") {
        std::ranges::copy_if(probes, std::back_inserter(options.probes), &Probe::wide);
    } else if (std::ranges::count(probes, name, &Probe::name) > 0) {
        options.probes.push_back(find_named(probes, "probe", name));
    } else {
        options.workloads.push_back(find_named(workloads, "option or workload", name));
    }
}

Setting& own_setting(Options& options) {
    options.settings.resize(1);
    return options.settings.front();
}

void apply(Options& options, std::string_view flag,
           const std::function<std::string_view()>& value) {
    if (flag == "--seconds") {
        options.length = parse_time(flag, value(), 1h);
    } else if (flag == "--repeats") {
        options.repeats = parse_count(flag, value(), 1, 1000);
    } else if (flag == "--driver") {
        options.drivers.push_back(find_named(drivers, "driver", value()));
    } else if (flag == "--delay") {
        own_setting(options).delay = parse_time(flag, value(), 1s);
    } else if (flag == "--replicas") {
        own_setting(options).replicas = parse_count(flag, value(), 0, 5);
    } else if (flag == "--scale") {
        options.scale = parse_count(flag, value(), 1, 100);
    } else if (flag == "--crowd") {
        options.crowd = parse_count(flag, value(), 10, 100'000);
    } else if (flag == "--warm-up") {
        options.warm_up = parse_time(flag, value(), 1h);
    } else if (flag == "--output") {
        options.output = value();
    } else if (flag == "--unshared") {
        options.unshared = true;
    } else if (flag == "--help" || flag == "-h") {
        options.help = true;
    } else if (flag != "--peers") {
        choose(options, flag);
    }
}

void complete_workloads(Options& options) {
    const auto has_driver = [&](const Workload& workload) {
        return std::ranges::any_of(options.drivers,
                                   [&](const Driver& each) { return each.runs(workload.name); });
    };
    if (const auto orphan = std::ranges::find_if_not(options.workloads, has_driver);
        orphan != options.workloads.end()) {
        throw std::invalid_argument{fmt::format("none of these drivers runs {}", orphan->name)};
    }
    if (options.workloads.empty() && options.probes.empty()) {
        const Driver widest_peer = find_named(drivers, "driver", "redisson");
        std::ranges::copy_if(
            workloads, std::back_inserter(options.workloads), [&](const Workload& each) {
                return has_driver(each) && (!options.peers || widest_peer.runs(each.name));
            });
        std::ranges::copy_if(probes, std::back_inserter(options.probes),
                             [&](const Probe& each) { return !each.wide && !options.peers; });
    }
    for (Workload& workload : options.workloads) {
        workload.threads *= static_cast<std::size_t>(options.scale);
    }
}

void complete(Options& options) {
    if (options.drivers.empty()) {
        std::ranges::copy_if(drivers, std::back_inserter(options.drivers), [&](const Driver& each) {
            return each.turn == Turn::always ||
                   each.turn == (options.peers ? Turn::with_peers : Turn::without_peers);
        });
    }
    if (options.settings.empty()) {
        options.settings = {{}, {.delay = 1ms}, {.replicas = 1}};
        options.settings.resize(options.peers ? 3 : 1);
    }
    complete_workloads(options);
}

} // namespace

Options parse_options(std::span<char*> arguments) {
    Options options;
    if (std::ranges::count(arguments, "--peers"sv) > 0) {
        options.peers = true;
        options.length = 700ms;
        options.repeats = 3;
        options.output = "build/peers";
    }
    for (auto next = arguments.begin(); next != arguments.end();) {
        const std::string_view argument = *next++;
        const std::string_view flag = argument.substr(0, argument.find('='));
        apply(options, flag, [&]() -> std::string_view {
            if (flag != argument) {
                return argument.substr(flag.size() + 1);
            }
            if (next == arguments.end()) {
                throw std::invalid_argument{fmt::format("{} needs a value", flag)};
            }
            return *next++;
        });
    }
    if (options.length == Seconds::zero()) {
        throw std::invalid_argument{"--seconds must be above 0"};
    }
    complete(options);
    return options;
}

void print_help() {
    const Options defaults;
    fmt::print(R"(usage: ./dev bench [WORKLOAD|PROBE|wide...] [OPTION...]

Runs each workload on a private redis-server, with the drivers taking turns.

  --seconds S     the length of one run (default {}, or less with --peers)
  --repeats N     runs for each workload and driver (default {}, or fewer with --peers)
  --driver NAME   only these drivers; may be repeated
  --delay TIME    add this to the round trip, such as 1ms
  --replicas N    give the server replicas
  --scale N       N times the threads in each process
  --crowd N       the waiters or parties of a probe (default {})
  --output PATH   write PATH.json, and a chart of the first setting to PATH.svg
  --peers         compare with other libraries, check the targets, and write build/peers.*; without
                  --delay or --replicas, in three settings: plain, 1 ms away, and with a replica
  --warm-up TIME  the longest that a peer's JIT may take to settle (default {} s)
  --unshared      give each of a peer's processes its own name, to see the checks fail
)",
               defaults.length.count(), defaults.repeats, defaults.crowd, defaults.warm_up.count());
    print_names("workloads", workloads);
    print_names("probes, which run once for S times N; `wide` is all but the first two", probes);
    print_names("drivers, of which some run only the workloads that suit them", drivers);
}

} // namespace bench
