#include "topology/fixture.hpp"

#include <fmt/format.h>

namespace latchkey::test {
namespace {

std::vector<Lease> hold_many(const Client& client, int names) {
    std::vector<Lease> leases;
    leases.reserve(static_cast<std::size_t>(names));
    for (int number = 0; number < names; ++number) {
        leases.push_back(client.mutex(fmt::format("{{same tag}} {}", number), lasting).acquire());
    }
    return leases;
}

std::size_t count(const Node& node, const std::vector<std::string>& question) {
    return node.command(question).elements.size();
}

TEST(Cluster, IsFoundFromAnyNodeEvenAReplica) {
    Cluster redis{{.replicas = 1, .failure_timeout = 3s}};
    const auto lease = Client{redis.url()}.mutex("orders").acquire();
    for (const auto& node : redis.nodes()) {
        const Client client{fmt::format("redis://127.0.0.1:{}?min_uptime=0", node.port())};
        EXPECT_FALSE(client.mutex("orders").try_acquire());
        EXPECT_EQ(hold_many(client, 12).size(), 12);
    }
}

TEST(Cluster, SpreadsNamesOverItsShardsWhateverTheirBraces) {
    Cluster redis{{.failure_timeout = never_fails}};
    const auto leases = hold_many(Client{redis.url()}, 300);
    for (const auto& node : redis.nodes()) {
        EXPECT_GT(count(node, {"KEYS", "*same tag*"}), 60);
        EXPECT_LT(count(node, {"KEYS", "*same tag*"}), 140);
    }
}

TEST(Cluster, WakesWaitersWithNoMessageToOtherShards) {
    Cluster redis{{.failure_timeout = never_fails}};
    const auto& owner = redis.primary(key_of("orders"));
    auto lease = Client{redis.url()}.mutex("orders").acquire();
    auto waiter = enqueue(owner, Client{redis.url()}.mutex("orders"));
    ASSERT_TRUE(eventually([&] { return count(owner, {"PUBSUB", "SHARDCHANNELS"}) == 2; }));
    lease.release();
    EXPECT_TRUE(waiter.get().valid());
    EXPECT_GT(calls_of(owner, "spublish"), 0);
    for (const auto& node : redis.nodes()) {
        EXPECT_EQ(calls_of(node, "publish"), 0);
        EXPECT_FALSE(mentions(node.command({"CLUSTER", "INFO"}).text, "messages_publish"));
    }
}

TEST(Cluster, KeepsTwoConnectionsAShardAndNoSubscriptionForNamesNoLongerUsed) {
    Cluster redis{{.failure_timeout = never_fails}};
    const Client client{redis.url()};
    hold_many(client, 500);
    for (const auto& node : redis.nodes()) {
        EXPECT_TRUE(eventually([&] { return count(node, {"PUBSUB", "SHARDCHANNELS"}) == 0; }));
        EXPECT_EQ(count(node, {"KEYS", "*same tag*"}), 0);
        EXPECT_LE(std::stoi(node.info("connected_clients")), 2 + 1); // and the one that asks
    }
}

TEST(Cluster, RefusesADatabaseNumberAndPointsToThePrefix) {
    const Cluster redis{{.failure_timeout = never_fails}};
    EXPECT_TRUE(mentions(refusal_of(Client{redis.url(), {.database = 1}}), "prefix"));
}

TEST(Cluster, IsStillReachedWhenTheNodeInTheUrlHasDied) {
    Cluster redis{{.replicas = 1}};
    const Client client{redis.url()};
    auto leases = hold_many(client, 12);
    auto& seed = redis.nodes().front();
    seed.kill();
    for (auto& lease : leases) {
        EXPECT_TRUE(lease.release());
    }
    EXPECT_EQ(hold_many(client, 12).size(), 12);
}

TEST(Cluster, NamesTheShardThatIsDownAndNotOnlyTheNodeInTheUrl) {
    Cluster redis{{.failure_timeout = never_fails}};
    const Client client{redis.url(), {.request_timeout = 1s}};
    std::string name = "orders";
    while (&redis.primary(key_of(name)) == &redis.nodes().front()) {
        name += '+';
    }
    auto& shard = redis.primary(key_of(name));
    EXPECT_FALSE(client.mutex(name).is_locked());
    shard.kill();
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { return client.mutex(name).is_locked(); }),
                         "its primary 127.0.0.1:" + std::to_string(shard.announced_port())));
}

TEST(Cluster, TakesNoGrantFromADeposedPrimaryThatItsSuccessorPassesOn) {
    Cluster redis{{.replicas = 1, .failure_timeout = never_fails}};
    Front front{redis};
    auto& deposed = redis.primary(key_of("orders"));
    auto& successor = *redis.replicas_of(deposed).at(0);
    constexpr HoldOptions fair{.lease = lasting.lease, .fair = true};
    auto lease = Client{redis.url(), {.replicas = 0}}.mutex("orders", fair).acquire();
    // It believes pushes at once, as others do when the witnesses have answered.
    auto waiter = enqueue(deposed, Client{front.url(), {.replicas = 0}}.mutex("orders", fair));

    front.before(deposed).refuse();
    redis.isolate(deposed);
    EXPECT_TRUE(lease.release()); // which the successor never learns
    // The waiter can listen at the successor, but gets no answer there.
    successor.command({"CLIENT", "PAUSE", "600000", "WRITE"});
    successor.command({"CLUSTER", "FAILOVER", "TAKEOVER"});
    ASSERT_TRUE(eventually([&] { return count(successor, {"PUBSUB", "SHARDCHANNELS"}) > 0; }));
    redis.reconnect();
    ASSERT_TRUE(eventually([&] {
        return successor.command({"CLUSTER", "INFO"}).text.contains("publishshard_received");
    }));
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    successor.command({"CLIENT", "UNPAUSE"});
}

TEST(Cluster, KeepsHoldsOnOtherShardsWhileOneIsSilent) {
    Cluster redis{{.failure_timeout = never_fails}};
    const Client client{redis.url()};
    const auto everywhere = hold_many(client, 12);
    const auto lease = client.mutex("orders", brief).acquire();
    for (auto& node : redis.nodes()) {
        if (!stores(node, "orders")) {
            node.pause();
        }
    }
    EXPECT_TRUE(throughout(2 * brief.lease.value(), [&] { return lease.valid(); }));
    redis.heal();
}

} // namespace
} // namespace latchkey::test
