#include "topology/fixture.hpp"

#include <latchkey/limits.hpp>

#include <fmt/format.h>

namespace latchkey::test {
namespace {

class Sentinel : public ::testing::Test {
protected:
    Sentinels redis{{.replicas = 1, .failure_timeout = never_fails}};
};

TEST_F(Sentinel, LeadsToThePrimaryAndItsDatabase) {
    const auto lease = Client{redis.url()}.mutex("orders").acquire();
    EXPECT_TRUE(stores(redis.primary(), "orders"));
    const Client second{replaced(redis.url(), {{"/locks", "/locks/2"}})};
    const auto other = second.mutex("orders").try_acquire();
    EXPECT_TRUE(other);
    EXPECT_NE(redis.primary().info("db2"), "");
}

TEST_F(Sentinel, GetsItsOwnCredentialsAndNeverThoseOfTheServers) {
    const auto& primary = redis.primary();
    primary.command({"ACL", "SETUSER", "app", "on", ">for-data", "~*", "&*", "+@all"});
    for (const auto& sentinel : redis.sentinels()) {
        sentinel.command({"ACL", "SETUSER", "finder", "on", ">for-sentinels", "+@all"});
        sentinel.command({"ACL", "SETUSER", "default", "-sentinel|master"});
    }
    const auto url = replaced(redis.url(), {{"://", "://app:for-data@"}});
    EXPECT_TRUE(mentions(refusal_of(Client{url}), "sentinel_password"));
    expect_working(Client{url, {.sentinel_user = "finder", .sentinel_password = "for-sentinels"}});
    for (const auto& sentinel : redis.sentinels()) {
        EXPECT_EQ(sentinel.info("errorstat_WRONGPASS"), "");
    }
    EXPECT_EQ(primary.info("errorstat_WRONGPASS"), "");

    const auto wrong = refusal_of(Client{url + "&sentinel_user=finder&sentinel_password=hunter2"});
    EXPECT_TRUE(mentions(wrong, "sentinel_password"));
    EXPECT_FALSE(mentions(wrong, "hunter2"));
    EXPECT_FALSE(mentions(wrong, "for-data"));
}

TEST_F(Sentinel, ThatWantsAPasswordIsNotMistakenForAServerThatDoes) {
    for (const auto& sentinel : redis.sentinels()) {
        sentinel.command({"ACL", "SETUSER", "default", "resetpass", ">for-sentinels"});
    }
    const auto refusal = refusal_of(Client{redis.url()});
    EXPECT_TRUE(mentions(refusal, "sentinel_password"));
    EXPECT_FALSE(mentions(refusal, "put it in the URL"));
}

TEST_F(Sentinel, ThatIsDeadOrSilentIsPassedOver) {
    redis.sentinels()[0].kill();
    redis.sentinels()[1].pause();
    expect_working(Client{redis.url()});
}

TEST_F(Sentinel, IsNotNeededByAClientThatHasFoundThePrimary) {
    const auto lease = Client{redis.url()}.mutex("orders", brief).acquire();
    for (auto& sentinel : redis.sentinels()) {
        sentinel.kill();
    }
    EXPECT_TRUE(throughout(2 * brief.lease.value(), [&] { return lease.valid(); }));
    EXPECT_THROW(Client{redis.url()}.ping(), Unavailable);
}

TEST_F(Sentinel, ThatDoesNotKnowTheServiceIsReportedWithItsName) {
    const Client client{replaced(redis.url(), {{"/locks", "/misspelt"}})};
    EXPECT_TRUE(mentions(refusal_of(client), "\"misspelt\""));
}

TEST_F(Sentinel, AndAServerAreNotMistakenForEachOther) {
    const Client direct{fmt::format("redis://127.0.0.1:{}", redis.sentinels()[0].port())};
    EXPECT_TRUE(mentions(refusal_of(direct), "redis+sentinel://"));
    const Client indirect{
        fmt::format("redis+sentinel://127.0.0.1:{}/locks", redis.primary().port())};
    EXPECT_TRUE(mentions(refusal_of(indirect), "redis://"));
}

TEST_F(Sentinel, ThatNamesAReplicaIsNotBelieved) {
    auto& named = redis.primary();
    const auto* replica = redis.replicas_of(named).at(0);
    named.command({"CONFIG", "SET", "replica-read-only", "no"});
    replica->command({"REPLICAOF", "NO", "ONE"});
    named.command({"REPLICAOF", "127.0.0.1", std::to_string(replica->announced_port())});

    const Client client{redis.url(), {.connect_timeout = 1s}};
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { return client.mutex("orders").acquire(); }),
                         "replica"));
    EXPECT_FALSE(stores(named, "orders"));
}

TEST(SentinelFailover, IsNoticedThoughAnotherReplicaStillConfirmsTheOldPrimary) {
    Sentinels redis{{.replicas = 2}};
    const auto lease = Client{redis.url()}.mutex("orders", brief).acquire();
    auto& old = redis.primary();
    redis.replicas_of(old).at(0)->gate().stall("sentinel-");
    old.gate().stall("sentinel-");
    redis.await_successor(old);
    const Client newcomer{redis.url(), {.connect_timeout = patience, .request_timeout = patience}};
    EXPECT_TRUE(newcomer.mutex("other").try_acquire_for(patience));
    const auto next = newcomer.mutex("orders").try_acquire_for(2 * brief.lease.value());
    EXPECT_TRUE(!next || eventually([&] { return !lease.valid(); }));
}

TEST(SentinelFailover, ToAReplicaThatNeverRejoinedARestartedPrimaryIsNoticed) {
    Sentinels redis{{.replicas = 2, .failure_timeout = 3s}};
    auto& old = redis.primary();
    const auto replicas = redis.replicas_of(old);
    const ClientOptions patient{.connect_timeout = patience, .request_timeout = patience};
    const auto latch = Client{redis.url(), patient}.latch("import", 2);
    latch.create();
    Topology::stall_replica(old, *replicas.at(1));
    old.restart(Node::Data::lost);
    ASSERT_TRUE(eventually([&] { return old.info("slave0").contains("online"); }));
    latch.create();

    replicas.at(0)->gate().stall("sentinel-");
    old.gate().stall("sentinel-");
    redis.await_successor(old);
    latch.count_down();
    EXPECT_EQ(Client(redis.url(), patient).latch("import", 2).count(), 1);
}

// The old primary takes writes for a while yet, and the replica that was not chosen confirms them.
TEST(SentinelFailover, ThatAnOperatorOrdersLosesNothingWithTwoReplicas) {
    Sentinels redis{{.replicas = 2, .failure_timeout = never_fails}};
    Topology::await_acknowledgements(redis.primary());
    const auto latch =
        Client{redis.url(), {.request_timeout = patience}}.latch("import", limits::max_count);
    latch.create();
    Background<std::int64_t> counter{[&](const std::stop_token& stop) {
        std::int64_t counted = 0;
        for (; !stop.stop_requested(); ++counted) {
            latch.count_down();
        }
        return counted;
    }};
    redis.switch_over();
    redis.await_healthy();
    counter.stop();
    const std::int64_t counted = counter.get();
    EXPECT_EQ(limits::max_count - latch.count(), counted);
}

TEST(SentinelFailover, IsFollowedWithOneSentinelDead) {
    Sentinels redis;
    auto lease = Client{redis.url()}.mutex("orders", lasting).acquire();
    auto waiter = enqueue(redis.primary(), Client{redis.url()}.mutex("orders"));
    redis.sentinels()[0].kill();
    redis.fail_over();
    EXPECT_FALSE(waiter.ends_within(a_recheck));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

} // namespace
} // namespace latchkey::test
