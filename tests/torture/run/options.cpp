#include "torture/run/options.hpp"

#include "torture/run/faults.hpp"
#include "torture/worker.hpp"

#include <latchkey/duration.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace latchkey::torture {
namespace {

using Names = std::vector<std::string>;

Names workload_names(bool also_unsafe) {
    Names names;
    for (const auto& [name, workload] : Workload::all()) {
        if (also_unsafe || workload->kind == Workload::Kind::safe) {
            names.push_back(name);
        }
    }
    return names;
}

Names fault_names() {
    Names names;
    for (const auto faults : {client_faults(), server_faults()}) {
        for (const Fault& fault : faults) {
            names.emplace_back(fault.name);
        }
    }
    return names;
}

Names choose(std::string_view list, const Names& known) {
    Names chosen;
    do {
        const std::string name{list.substr(0, list.find(','))};
        if (std::ranges::count(known, name) == 0) {
            throw std::invalid_argument{
                fmt::format("{} is not one of {}", quote(name), fmt::join(known, ", "))};
        }
        if (std::ranges::count(chosen, name) == 0) {
            chosen.push_back(name);
        }
        list.remove_prefix(std::min(name.size() + 1, list.size()));
    } while (!list.empty());
    return chosen;
}

template <class Number>
Number number_in(std::string_view text, Number least, Number most) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end() || number < least || number > most) {
        throw std::invalid_argument{
            fmt::format("{} is not a whole number from {} to {}", quote(text), least, most)};
    }
    return number;
}

void set(Options& options, std::string_view flag, const std::string& value) {
    if (flag == "--topology") {
        options.topologies = choose(value, Options{}.topologies);
    } else if (flag == "--seed") {
        options.seed = number_in<std::uint64_t>(value, 0, UINT64_MAX);
    } else if (flag == "--duration") {
        options.duration = parse_duration(value).value();
        if (options.duration < 1s || options.duration > 24h) {
            throw std::invalid_argument{"--duration must be from 1s to 1d"};
        }
    } else if (flag == "--workers") {
        options.workers = number_in(value, 2, 32);
    } else if (flag == "--replicas") {
        options.replicas = number_in(value, 1, 4);
    } else if (flag == "--workloads") {
        options.workloads = choose(value, workload_names(true));
    } else if (flag == "--faults") {
        options.faults = choose(value, fault_names());
    } else if (flag == "--query") {
        options.query = value;
    } else if (flag == "--directory") {
        options.directory = value;
    } else if (flag == "--recheck") {
        options.recheck = value;
    } else {
        throw std::invalid_argument{fmt::format("there is no option {}", quote(flag))};
    }
}

} // namespace

Options parse_options(const std::vector<std::string>& arguments) {
    Options options;
    options.seed = std::random_device{}() % 1'000'000;
    options.workloads = workload_names(false);
    for (auto next = arguments.begin(); next != arguments.end();) {
        const std::string& argument = *next++;
        if (argument == "--help" || argument == "-h") {
            options.help = true;
        } else if (argument == "--expect-overlap") {
            options.expect_overlap = true;
        } else if (const auto equals = argument.find('='); equals != std::string::npos) {
            set(options, argument.substr(0, equals), argument.substr(equals + 1));
        } else {
            set(options, argument, next == arguments.end() ? "" : *next++);
        }
    }
    return options;
}

void print_help() {
    fmt::print(R"(usage: ./dev torture [OPTION...]

Worker processes use every primitive on private servers while faults strike. Their history is then
checked against docs/guarantees.md. The status is 0 only if it keeps every guarantee.

  --topology LIST    single, sentinel, cluster (default: all three at the same time)
  --duration TIME    such as 20m (default 1m); resources are judged from about 4m
  --seed N           fixes the order and the length of the faults (default: random)
  --workers N        how many processes (default 4)
  --replicas N       for each primary under Sentinel or in a cluster (default 1)
  --workloads LIST   only these
  --faults LIST      only these
  --query TEXT       for the workers' URL, such as replicas=0
  --directory PATH   where histories are written
  --expect-overlap   succeed as soon as leases are caught overlapping, and only then
  --recheck FILE     run nothing, and check a history again

workloads:
  {}

faults:
  {}
)",
               fmt::join(workload_names(true), "\n  "), fmt::join(fault_names(), "\n  "));
}

} // namespace latchkey::torture
