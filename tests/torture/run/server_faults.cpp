#include "redis/keyspace.hpp"
#include "support/topology/cluster.hpp"
#include "torture/run/faults.hpp"
#include "torture/run/stage.hpp"

#include <array>
#include <ranges>
#include <set>
#include <stdexcept>
#include <thread>

namespace latchkey::torture {
namespace {

using std::this_thread::sleep_for;
using test::Node;

std::string key_of(const std::string& object) {
    return redis::object_key(ClientOptions{}.prefix, object).text;
}

/// The objects that have been in use since `since`, or a little before.
std::set<std::string> objects_since(Stage& stage, Time since) {
    static const std::set<std::string> uses{"granted", "counting", "awaiting", "arriving",
                                            "joining"};
    std::set<std::string> objects;
    const History& history = stage.reader.read();
    for (const Record& record : history | std::views::reverse) {
        if (record.kind == "fault" && record.time < since) {
            break;
        }
        if (uses.contains(record.kind)) {
            objects.insert(record.object);
        }
    }
    return objects;
}

/// The key of an object in use, and so a shard that matters.
std::string busy_key(Stage& stage, Dice& dice) {
    const auto objects = objects_since(stage, now() - 1s);
    return objects.empty()
               ? key_of("mutex")
               : key_of(*std::next(objects.begin(), dice.below(static_cast<int>(objects.size()))));
}

struct Target {
    Stage& stage;
    test::Topology& servers;
    std::string key;
    Node& primary;
    Time length;
};

template <void (*Strike)(Target&)>
void on_primary(Stage& stage, Dice& dice) {
    const Time length = dice.between(200ms, 2500ms);
    const std::string key = busy_key(stage, dice);
    Target target{stage, *stage.servers, key, stage.servers->primary(key), length};
    Strike(target);
    target.servers.heal();
    if (&target.servers.primary(key) != &target.primary) {
        stage.journal.record("failover", "-");
    }
}

void flush_scripts(Target& target) {
    target.primary.command({"SCRIPT", "FLUSH"});
}

void fill_memory(Target& target) {
    target.primary.command({"CONFIG", "SET", "maxmemory", "1"});
    sleep_for(target.length);
    target.primary.command({"CONFIG", "SET", "maxmemory", "0"});
}

void freeze_primary(Target& target) {
    target.primary.pause();
    sleep_for(target.length);
}

/// It may be back before a failover, during one, or after.
void restart_with_data(Target& target) {
    // A server that was lately a replica is still writing the file that it would start from.
    const bool on_disk = test::eventually([&] {
        return target.primary.info("aof_rewrite_in_progress") == "0" &&
               target.primary.info("aof_rewrite_scheduled") == "0";
    });
    if (!on_disk) {
        throw std::runtime_error{"a server did not finish its append-only file"};
    }
    target.primary.kill();
    sleep_for(target.length * 2 / 3);
    target.primary.start(Node::Data::kept);
}

bool serves(const Node& primary, const std::string& object) {
    try {
        primary.command({"EXISTS", key_of(object)});
        return true;
    } catch (const std::runtime_error& error) {
        if (!std::string_view{error.what()}.starts_with("MOVED")) {
            throw;
        }
        return false;
    }
}

/// It is back before a replica can take over, so the replicas copy its emptiness.
void restart_empty(Target& target) {
    const Time from = now();
    target.primary.restart(Node::Data::lost);
    const Time back = now();
    target.servers.heal();
    const Node& primary = target.servers.primary(target.key);
    for (const std::string& object : objects_since(target.stage, from - retention)) {
        if (serves(primary, object)) {
            target.stage.journal.record_at(back, "wiped", object, {{"from", from}});
        }
    }
}

void kill_primary(Target& target) {
    target.servers.fail_over(target.key);
    sleep_for(target.length / 2);
}

void partition_primary(Target& target) {
    target.servers.isolate(target.primary);
    target.servers.await_successor(target.primary, target.key);
    sleep_for(target.length);
}

void switch_over(Target& target) {
    target.servers.switch_over(target.key);
}

void stall_replication(Target& target) {
    test::Topology::stall_replication(target.primary);
    sleep_for(target.length);
}

void kill_primary_that_is_ahead(Target& target) {
    stall_replication(target);
    kill_primary(target);
}

void restart_replica(Target& target) {
    target.servers.replicas_of(target.primary).at(0)->kill();
    sleep_for(target.length);
}

void reshard(Stage& stage, Dice& dice) {
    const Time step = dice.between(50ms, 1s);
    auto& cluster = dynamic_cast<test::Cluster&>(*stage.servers);
    auto move = cluster.begin_move(test::Cluster::slot_of(busy_key(stage, dice)));
    sleep_for(step);
    move.move_keys(1);
    sleep_for(step);
    move.finish();
    cluster.await_healthy();
}

constexpr auto server_table = std::to_array<Fault>({
    {"flush-scripts", on_primary<flush_scripts>},
    {"fill-memory", on_primary<fill_memory>},
    {"freeze-primary", on_primary<freeze_primary>},
    {"restart-with-data", on_primary<restart_with_data>},
    {"restart-empty", on_primary<restart_empty>},
    {"kill-primary", on_primary<kill_primary>, Needs::replicas},
    {"partition-primary", on_primary<partition_primary>, Needs::replicas},
    {"switch-over", on_primary<switch_over>, Needs::replicas},
    {"stall-replication", on_primary<stall_replication>, Needs::replicas},
    {"kill-primary-that-is-ahead", on_primary<kill_primary_that_is_ahead>, Needs::replicas},
    {"restart-replica", on_primary<restart_replica>, Needs::replicas},
    {"reshard", reshard, Needs::cluster},
});

} // namespace

std::span<const Fault> server_faults() {
    return server_table;
}

} // namespace latchkey::torture
