// A primary with one replica: behind a moving address, under Sentinels, and as a cluster's shard.

#include "topology/fixture.hpp"

#include <fmt/format.h>

namespace latchkey::test {
namespace {

class Failover : public ::testing::TestWithParam<std::string> {
protected:
    explicit Failover(TopologyOptions options = {}) : redis{start(std::move(options))} {}

    static std::unique_ptr<Topology> start(TopologyOptions options) {
        options.replicas = 1;
        if (GetParam() == "Cluster") {
            return std::make_unique<Cluster>(options);
        }
        if (GetParam() == "Sentinel") {
            return std::make_unique<Sentinels>(options);
        }
        return std::make_unique<Replicated>(options);
    }

    /// Connected to the shard, and so with its scripts loaded there.
    [[nodiscard]] Client warm_client(const std::string& url) const {
        Client client{url};
        EXPECT_TRUE(client.mutex(name).acquire().release());
        return client;
    }

    [[nodiscard]] Node& primary() const { return redis->primary(key); }

    std::string name = "orders";
    std::string key = key_of(name);
    std::unique_ptr<Topology> redis;
    Front front{*redis, Front::Proxies::one_for_all};
    Proxy& proxy = front.proxies().front();
    Client remote{front.url()};
    Client local{redis->url()};
};

/// Slow to fail over, so that a busy machine does not cause that.
class StalledReplica : public Failover {
protected:
    StalledReplica() : Failover{{.failure_timeout = 5s}} {}
};

/// The primary soon stops listing a replica that it does not hear from.
class Partition : public Failover {
protected:
    Partition() : Failover{{.configuration = "repl-timeout 2"}} {}
};

using WitnessedPartition = Partition;

class DefaultLease : public Failover {
protected:
    static constexpr std::chrono::seconds outage{5};

    DefaultLease() : Failover{{.failure_timeout = outage}} {}

    /// With no option waived.
    Lease lease = Client{redis->url("")}.mutex(name).acquire();
};

const auto kinds = ::testing::Values("MovingAddress", "Sentinel", "Cluster");
const auto kind_name = [](const auto& kind) { return kind.param; };
INSTANTIATE_TEST_SUITE_P(, Failover, kinds, kind_name);
INSTANTIATE_TEST_SUITE_P(, StalledReplica, kinds, kind_name);
INSTANTIATE_TEST_SUITE_P(, Partition, kinds, kind_name);
INSTANTIATE_TEST_SUITE_P(, DefaultLease, kinds, kind_name);

TEST_P(Failover, KeepsAHoldAndItsWaiter) {
    auto lease = local.mutex(name, lasting).acquire();
    auto waiter = enqueue(primary(), remote.mutex(name));
    redis->fail_over(key);
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST_P(Failover, ThatIsPlannedKeepsAHoldAndItsWaiter) {
    auto lease = local.mutex(name, {.lease = 6s}).acquire();
    auto waiter = enqueue(primary(), remote.mutex(name));
    redis->switch_over(key);
    redis->await_healthy();
    EXPECT_TRUE(is_renewed(lease));
    EXPECT_FALSE(waiter.ends_within(0s));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST_P(Failover, FromAFrozenPrimaryKeepsALatchAndItsCount) {
    const auto latch = local.latch(name, 2);
    auto waiter = enqueue(primary(), remote.latch(name, 2));
    latch.count_down();
    auto& frozen = primary();
    frozen.pause();
    redis->await_successor(frozen, key);
    EXPECT_EQ(latch.count(), 1);
    latch.count_down();
    EXPECT_NO_THROW(waiter.get());
}

TEST_P(Failover, KeepsAPartyAtItsBarrier) {
    auto party = enqueue(primary(), remote.barrier(name, 2));
    EXPECT_EQ(local.barrier(name).waiting(), 1);
    redis->fail_over(key);
    EXPECT_EQ(local.barrier(name, 2).arrive_and_wait_for(patience).value().index, 0);
    EXPECT_EQ(party.get().index, 1);
}

TEST_P(Failover, NeverToldAClientOfAGrantThatIsLostWithThePrimary) {
    Topology::stall_replication(primary());
    auto first = start_acquire(remote.mutex(name));
    ASSERT_TRUE(eventually([&] { return stores(primary(), name); }));
    EXPECT_FALSE(first.ends_within(a_recheck));
    proxy.refuse();
    const auto& successor = redis->fail_over(key);
    ASSERT_FALSE(stores(successor, name));

    auto second = local.mutex(name).try_acquire_for(patience).value();
    proxy.heal();
    EXPECT_FALSE(first.ends_within(2 * a_recheck));
    EXPECT_TRUE(second.release());
    EXPECT_GT(first.get().token(), second.token());
    EXPECT_TRUE(eventually([&] { return !stores(successor, name); }));
}

TEST_P(StalledReplica, HoldsBackAPushedGrant) {
    auto lease = local.mutex(name, lasting).acquire();
    auto waiter = enqueue(primary(), remote.mutex(name, lasting));
    ASSERT_TRUE(eventually(
        [&] { return primary().command({"PUBSUB", "SHARDCHANNELS"}).elements.size() == 2; }));
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    Topology::stall_replication(primary());
    lease = {};
    ASSERT_TRUE(eventually([&] { return calls_of(primary(), "spublish") > 0; }));
    EXPECT_FALSE(waiter.ends_within(3 * a_recheck));
    redis->reconnect();
    EXPECT_TRUE(waiter.get().valid());
}

// Redis 8 confirms at once on a connection that has written nothing, as a repeat need not.
TEST_P(StalledReplica, HoldsBackAGrantThatIsReadAgainOnANewConnection) {
    const auto mutex = warm_client(front.url()).mutex(name, lasting);
    Topology::stall_replication(primary());
    auto caller = start_acquire(mutex);
    ASSERT_TRUE(eventually([&] { return stores(primary(), name); }));
    for (int cut = 0; cut < 2; ++cut) {
        proxy.cut();
        EXPECT_FALSE(caller.ends_within(3 * a_recheck / 2));
    }
    redis->reconnect();
    EXPECT_TRUE(caller.get().valid());
}

TEST_P(StalledReplica, HoldsBackRenewals) {
    const auto lease = local.mutex(name, brief).acquire();
    Topology::stall_replication(primary());
    EXPECT_FALSE(throughout(brief.lease.value(), [&] { return lease.valid(); }));
}

TEST_P(StalledReplica, HoldsBackTheOpeningOfALatch) {
    auto waiter = enqueue(primary(), remote.latch(name, 1));
    Topology::stall_replication(primary());
    Client{redis->url("min_uptime=0&replicas=0")}.latch(name).count_down();
    Background<bool> reader{[&](const std::stop_token&) { return local.latch(name).try_wait(); }};
    EXPECT_FALSE(waiter.ends_within(2 * a_recheck));
    EXPECT_FALSE(reader.ends_within(0s));
    redis->reconnect();
    EXPECT_NO_THROW(waiter.get());
    EXPECT_TRUE(reader.get());
}

TEST_P(StalledReplica, HoldsBackABarriersVerdict) {
    auto party = enqueue(primary(), remote.barrier(name, 2));
    Topology::stall_replication(primary());
    Client{redis->url("min_uptime=0&replicas=0")}.barrier(name).arrive_and_wait();
    EXPECT_FALSE(party.ends_within(2 * a_recheck));
    redis->reconnect();
    EXPECT_EQ(party.get().index, 1);
}

TEST_P(Partition, GetsNoGrantFromAPrimaryThatIsCutOff) {
    const auto stranded = warm_client(front.url());
    auto& old = primary();
    redis->isolate(old);
    redis->await_successor(old, key);
    auto lease = local.mutex(name, lasting).try_acquire_for(patience).value();
    auto waiter = start_acquire(stranded.mutex(name));
    ASSERT_TRUE(eventually([&] { return old.info("connected_slaves") == "0"; }));
    EXPECT_FALSE(waiter.ends_within(4s));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST_P(WitnessedPartition, GivesNoGrantEvenToAClientThatNeverSawTheReplica) {
    auto& old = primary();
    redis->replicas_of(old).at(0)->kill();
    ASSERT_TRUE(eventually([&] { return old.info("connected_slaves") == "0"; }));
    const auto stranded = warm_client(redis->url());
    redis->heal();
    redis->isolate(old);
    redis->await_successor(old, key);
    auto lease = local.mutex(name, lasting).try_acquire_for(patience).value();
    ASSERT_TRUE(eventually([&] { return old.info("connected_slaves") == "0"; }));
    auto waiter = start_acquire(stranded.mutex(name));
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST(Witnesses, AreAskedBeforeANewClientOfAClusterTakesItsFirstGrant) {
    Cluster redis{{.replicas = 1, .failure_timeout = never_fails}};
    auto& primary = redis.primary(key_of("orders"));
    redis.replicas_of(primary).at(0)->kill();
    ASSERT_TRUE(eventually([&] { return primary.info("connected_slaves") == "0"; }));
    for (auto& node : redis.nodes()) {
        if (&node != &primary && node.is_up()) {
            node.pause();
        }
    }
    const Client client{fmt::format("redis://127.0.0.1:{}?min_uptime=0", primary.client_port())};
    auto caller = start_acquire(client.mutex("orders"));
    EXPECT_FALSE(caller.ends_within(a_recheck));
    redis.heal();
    EXPECT_TRUE(caller.get().valid());
}

TEST_P(DefaultLease, IsKeptThroughARestartOfTheOnlyReplica) {
    auto* replica = redis->replicas_of(primary()).at(0);
    replica->kill();
    EXPECT_TRUE(is_renewed(lease));
    replica->start();
    EXPECT_TRUE(is_renewed(lease));
    EXPECT_TRUE(lease.release());
}

TEST_P(DefaultLease, IsKeptThroughAFailoverOfFiveSecondsThatStartsAsARenewalIsDue) {
    ASSERT_TRUE(eventually([&] { return lease.remaining() < 10'200ms; }));
    auto& old = primary();
    old.kill();
    EXPECT_TRUE(throughout(outage, [&] { return lease.valid(); }));
    redis->await_successor(old, key);
    EXPECT_TRUE(eventually([&] { return lease.remaining() > 10s || !lease.valid(); }));
    EXPECT_TRUE(lease.release());
}

TEST(Replicas, ThatFallSilentAreWaitedForAWhileAndAMajorityAlways) {
    Replicated redis{{.replicas = 2}};
    Topology::await_acknowledgements(redis.primary());
    const auto mutex = Client{redis.url()}.mutex("orders");
    EXPECT_TRUE(mutex.acquire().release());
    redis.nodes()[1].pause();
    auto first = start_acquire(mutex);
    EXPECT_FALSE(first.ends_within(a_recheck));
    EXPECT_TRUE(first.get().release());
    redis.nodes()[2].pause();
    auto caller = start_acquire(mutex);
    EXPECT_FALSE(caller.ends_within(a_recheck));
    redis.nodes()[1].resume();
    EXPECT_TRUE(caller.get().valid());
}

TEST(Replicas, ThatArePinnedStopAllWorkWhileFewerAreThere) {
    Replicated redis{{.replicas = 1}};
    const Client client{redis.url(), {.replicas = 1}};
    client.ping();
    redis.nodes()[1].kill();
    auto caller = start_acquire(client.mutex("orders"));
    EXPECT_FALSE(caller.ends_within(4s));
    redis.heal();
    EXPECT_TRUE(caller.get().valid());
}

TEST(Replicas, ThatAreMissingAreNamedAsTheCauseOfAWaitThatFails) {
    const Replicated redis{{.replicas = 0}};
    const auto mutex = Client{redis.url(), {.replicas = 1}}.mutex("orders");
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { return mutex.try_acquire_for(2s); }),
                         "0 of the 1 replicas"));
}

// What is published reaches those who listen on a replica too, though they are not counted.
TEST(Replicas, RelayNoGrantToAWaiterThatIsPassedOver) {
    Replicated redis{{.replicas = 1}};
    const Client client{redis.url()};
    auto lease = client.mutex("orders", lasting).acquire();
    auto& demoted = redis.primary();
    const Client left_behind{fmt::format("redis://127.0.0.1:{}", demoted.port()),
                             {.replicas = 0, .min_uptime = 0s}};
    auto waiter = enqueue(demoted, left_behind.mutex("orders", lasting));
    ASSERT_TRUE(eventually(
        [&] { return demoted.command({"PUBSUB", "SHARDCHANNELS"}).elements.size() == 2; }));
    redis.switch_over();
    redis.await_healthy();
    EXPECT_TRUE(lease.release());
    const auto next = client.mutex("orders", lasting).acquire();
    EXPECT_FALSE(waiter.ends_within(a_recheck));
}

TEST(Replicas, ThatJoinLaterAreWaitedForToo) {
    Replicated redis{{.replicas = 1}};
    redis.nodes()[1].kill();
    const auto mutex = Client{redis.url()}.mutex("orders");
    EXPECT_TRUE(mutex.acquire().release());
    redis.heal();
    Topology::stall_replication(redis.primary());
    std::this_thread::sleep_for(a_recheck); // the client's view may be half a second old
    EXPECT_FALSE(start_acquire(mutex).ends_within(a_recheck));
    redis.reconnect();
}
INSTANTIATE_TEST_SUITE_P(, WitnessedPartition, ::testing::Values("Sentinel", "Cluster"),
                         [](const auto& each) { return each.param; });

} // namespace
} // namespace latchkey::test
