#include "options.hpp"

#include <latchkey/duration.hpp>
#include <latchkey/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <stdexcept>

namespace bench {
namespace {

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
        fmt::print("  {:<11}{}\n", entry.name, entry.description);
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

} // namespace

Options parse_options(std::span<char*> arguments) {
    Options options;
    for (auto next = arguments.begin(); next != arguments.end();) {
        const std::string_view argument = *next++;
        const std::string_view flag = argument.substr(0, argument.find('='));
        const auto value = [&]() -> std::string_view {
            if (flag != argument) {
                return argument.substr(flag.size() + 1);
            }
            if (next == arguments.end()) {
                throw std::invalid_argument{fmt::format("{} needs a value", flag)};
            }
            return *next++;
        };
        if (flag == "--seconds") {
            options.length = parse_time(flag, value(), std::chrono::hours{1});
        } else if (flag == "--repeats") {
            options.repeats = parse_count(flag, value(), 1, 1000);
        } else if (flag == "--delay") {
            options.setting.delay = parse_time(flag, value(), std::chrono::seconds{1});
        } else if (flag == "--replicas") {
            options.setting.replicas = parse_count(flag, value(), 0, 5);
        } else if (flag == "--scale") {
            options.scale = parse_count(flag, value(), 1, 100);
        } else if (flag == "--driver") {
            options.drivers.push_back(find_named(drivers, "driver", value()));
        } else if (flag == "--help" || flag == "-h") {
            options.help = true;
        } else if (std::ranges::count(scheduler_workloads, argument, &SchedulerWorkload::name) >
                   0) {
            options.scheduler_workloads.push_back(
                find_named(scheduler_workloads, "workload", argument));
        } else {
            options.workloads.push_back(find_named(workloads, "option or workload", argument));
        }
    }
    if (options.drivers.empty()) {
        std::ranges::copy_if(drivers, std::back_inserter(options.drivers), &Driver::by_default);
    }
    const auto has_driver = [&](const Workload& workload) {
        return std::ranges::any_of(options.drivers,
                                   [&](const Driver& each) { return each.runs(workload.name); });
    };
    if (const auto orphan = std::ranges::find_if_not(options.workloads, has_driver);
        orphan != options.workloads.end()) {
        throw std::invalid_argument{fmt::format("none of these drivers runs {}", orphan->name)};
    }
    if (options.workloads.empty() && options.scheduler_workloads.empty()) {
        options.scheduler_workloads.assign(scheduler_workloads.begin(), scheduler_workloads.end());
        std::ranges::copy_if(workloads, std::back_inserter(options.workloads), has_driver);
    }
    return options;
}

void print_help() {
    const Options defaults;
    fmt::print(R"(usage: ./dev bench [WORKLOAD...] [OPTION...]

Runs each workload on a private redis-server, with the drivers taking turns.

  --seconds S    the length of one run (default {})
  --repeats N    runs for each workload and driver (default {})
  --driver NAME  only these drivers; the first is compared with the others
  --delay TIME   add this to the round trip, such as 1ms
  --replicas N   give the server replicas
  --scale N      N times the threads in each process
)",
               defaults.length.count(), defaults.repeats);
    print_names("workloads", workloads);
    print_names("workloads of the scheduler, which run once for S times N", scheduler_workloads);
    print_names("drivers, of which some run only the workloads that suit them", drivers);
}

} // namespace bench
