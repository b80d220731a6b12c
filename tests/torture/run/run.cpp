#include "torture/run/run.hpp"

#include "support/topology/cluster.hpp"
#include "support/topology/replicated.hpp"
#include "support/topology/sentinel.hpp"
#include "torture/check/check.hpp"
#include "torture/run/faults.hpp"
#include "torture/run/gauges.hpp"
#include "torture/run/stage.hpp"

#include <algorithm>
#include <cstdio>
#include <future>
#include <thread>

namespace latchkey::torture {
namespace {

constexpr Time round_length = 25s;
constexpr Time time_to_recover = 1min;

/// Deals faults from a shuffled deck, so that even a short run meets many kinds.
class Track {
public:
    Track(std::span<const Fault> faults, const Options& options, Needs available, Time longest_rest)
        : dice_{options.seed, std::string{faults.front().name}}, longest_rest_{longest_rest} {
        for (const Fault& fault : faults) {
            if (fault.needs <= available &&
                (options.faults.empty() || std::ranges::count(options.faults, fault.name) > 0)) {
                faults_.push_back(fault);
            }
        }
    }

    [[nodiscard]] bool empty() const { return faults_.empty(); }

    void strike_until(Time end, Stage& stage) {
        while (!empty() && now() < end) {
            const Fault fault = deal();
            // What a fault throws for depends on timing, and must not shift the faults after it.
            Dice its_dice{static_cast<std::uint64_t>(dice_.below(INT32_MAX)), {}};
            std::this_thread::sleep_for(dice_.between(0ms, longest_rest_));
            stage.journal.record("fault", fault.name);
            fault.strike(stage, its_dice);
            stage.journal.record("healed", fault.name);
        }
        std::this_thread::sleep_for(end - now());
    }

private:
    Fault deal() {
        if (deck_.empty()) {
            deck_ = faults_;
        }
        const auto card = deck_.begin() + dice_.below(static_cast<int>(deck_.size()));
        const Fault fault = *card;
        deck_.erase(card);
        return fault;
    }

    Dice dice_;
    Time longest_rest_;
    std::vector<Fault> faults_;
    std::vector<Fault> deck_;
};

std::unique_ptr<test::Topology> start_servers(Needs kind, int replicas) {
    const test::TopologyOptions options{.replicas = kind == Needs::server ? 0 : replicas,
                                        .persistent = true};
    if (kind == Needs::cluster) {
        return std::make_unique<test::Cluster>(options);
    }
    if (kind == Needs::replicas) {
        return std::make_unique<test::Sentinels>(options);
    }
    return std::make_unique<test::Replicated>(options);
}

/// False if something is stalled.
bool await_progress(Stage& stage) {
    const Time from = now();
    bool progressed = false;
    while (!progressed && now() < from + time_to_recover) {
        std::this_thread::sleep_for(500ms);
        progressed = all_progressed(stage.reader.read(), from);
    }
    stage.journal.record("calm", "-", {{"from", from}});
    return progressed;
}

void strike_in_rounds(const Options& options, Needs kind, Stage& stage) {
    Track clients{client_faults(), options, kind, 2s};
    Track servers{server_faults(), options, kind, 6s};
    if (clients.empty() && servers.empty()) {
        throw std::invalid_argument{"none of these faults can strike this topology"};
    }
    const Time end = now() + options.duration;
    const Time length = options.expect_overlap ? round_length / 5 : round_length;
    while (now() < end) {
        const Time round_end = std::min(end, now() + length);
        auto beside =
            std::async(std::launch::async, [&] { clients.strike_until(round_end, stage); });
        servers.strike_until(round_end, stage);
        beside.get();
        if (options.expect_overlap && check(stage.reader.read()).breaks(Rule::exclusion)) {
            return;
        }
        if (!await_progress(stage)) {
            return;
        }
        read_gauges(stage);
    }
}

} // namespace

void run(const Options& options, const std::string& topology, const std::string& path) {
    Needs kind = topology == "single" ? Needs::server : Needs::replicas;
    kind = topology == "cluster" ? Needs::cluster : kind;
    std::remove(path.c_str());
    Stage stage{.journal{path, "run"},
                .reader = HistoryReader{path},
                .servers = start_servers(kind, options.replicas)};
    const WorkerOptions worker{.history = path,
                               .url = {},
                               .who = {},
                               .workers = options.workers,
                               .seed = options.seed,
                               .workloads = options.workloads};
    for (int number = 0; number < options.workers; ++number) {
        stage.seats.emplace_back(*stage.servers, options.query, worker, number, stage.journal);
    }
    if (await_progress(stage)) {
        strike_in_rounds(options, kind, stage);
    }
    for (Seat& seat : stage.seats) {
        seat.dismiss();
    }
}

} // namespace latchkey::torture
