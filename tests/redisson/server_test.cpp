// What depends on the kind of server: the stored layout, rights, restarts and resharding.

#include "redis/keyspace.hpp"
#include "redisson/fixture.hpp"
#include "support/topology/cluster.hpp"
#include "support/topology/replicated.hpp"

#include <fstream>

namespace latchkey::test {
namespace {

std::int64_t listeners(const Node& node, const std::string& channel, bool sharded = false) {
    return node.command({"PUBSUB", sharded ? "SHARDNUMSUB" : "NUMSUB", channel})
        .elements.at(1)
        .integer;
}

/// Runs those of a page's `ACL SETUSER` commands that grant one of `rights`.
void grant_as_documented(Topology& redis, const std::string& page,
                         const std::vector<std::string>& rights) {
    std::ifstream text{DOCS_DIRECTORY "/" + page};
    std::vector<std::string> block;
    for (std::string word; text >> word;) {
        if (word != "```") {
            block.push_back(word);
            continue;
        }
        if (std::ranges::find_first_of(block, rights) != block.end() && block.front() == "ACL") {
            std::ranges::for_each(redis.nodes(), [&](const Node& node) { node.command(block); });
        }
        block.clear();
    }
}

void expect_all_to_work_with(Topology& redis, const std::string& publish) {
    grant_as_documented(redis, "deployment.md", {"+evalsha", "+asking"});
    const Redisson user =
        Client{redis.url(), {.user = "latchkey", .password = "PASSWORD"}}.redisson();
    EXPECT_TRUE(
        mentions(message_of<Misconfigured>([&] { return user.lock("shop:a").acquire(); }), "ACL"));
    std::ranges::for_each(redis.nodes(), [](const Node& node) {
        node.command({"ACL", "SETUSER", "latchkey", "~shop:*"});
    });
    EXPECT_TRUE(mentions(message_of<Misconfigured>([&] { user.semaphore("shop:a").release(); }),
                         "PUBLISH"));
    EXPECT_EQ(redis.primary("shop:a").command({"EXISTS", "shop:a"}).integer, 0);

    grant_as_documented(redis, "redisson.md", {"+incrby", publish});
    Lease lease;
    EXPECT_TRUE(is_woken([&] { lease = user.lock("shop:a").acquire(); },
                         [&](const auto& stop) { user.lock("shop:a").acquire(stop).release(); },
                         [&] { user.lock("shop:a").force_unlock(); }));
    EXPECT_TRUE(user.semaphore("shop:b").try_set_permits(2, 1h));
    user.semaphore("shop:b").acquire();
    EXPECT_EQ(user.semaphore("shop:b").drain_permits(), 1);
    EXPECT_TRUE(user.latch("shop:c").try_set_count(2));
    user.latch("shop:c").count_down();
    EXPECT_EQ(user.latch("shop:c").count(), 1);
}

TEST(RedissonAcl, IsEnoughOnOneServerAndChangesNothingWhileItIsNot) {
    Replicated redis;
    expect_all_to_work_with(redis, "+publish");
}

TEST(RedissonAcl, IsEnoughInACluster) {
    Cluster redis{{.failure_timeout = 2min}};
    expect_all_to_work_with(redis, "+incrby");
}

TEST(RedissonLayout, HasOneOwnerWithAnExpiryAndEndsItsSubscriptions) {
    Replicated redis;
    const Node& server = redis.primary();
    const Redisson ours = Client{redis.url()}.redisson();
    Lease lease = ours.lock("x", lasting).acquire();
    const auto fields = server.command({"HGETALL", "x"}).elements;
    ASSERT_EQ(fields.size(), 2);
    EXPECT_EQ(fields[1].text, "1");
    EXPECT_GT(server.command({"TTL", "x"}).integer, 200);
    EXPECT_TRUE(eventually([&] { return listeners(server, "redisson_lock__channel:{x}") == 1; }));
    lease.release();
    EXPECT_TRUE(
        eventually([&] { return server.command({"PUBSUB", "CHANNELS"}).elements.empty(); }));
}

TEST(RedissonLayout, IsReadAsJavaWritesItAndOtherDataIsLeftAlone) {
    Replicated redis;
    const Node& server = redis.primary();
    const Redisson ours = Client{redis.url()}.redisson();
    const std::string owner = "0b1f6c0e-52d7-4c3a-9e57-3d2f8a41c9b6:17";
    server.command({"HSET", "lock", owner, "2"});
    EXPECT_FALSE(ours.lock("lock").try_acquire_for(20ms));
    EXPECT_EQ(ours.lock("lock").holders().at(0).host, owner);

    server.command({"SET", "latch", "9223372036854775807"});
    ours.latch("latch").count_down();
    EXPECT_EQ(ours.latch("latch").count(), 9223372036854775806);

    server.command({"SET", "text", "12 monkeys"});
    EXPECT_FAILS(ours.latch("text").count_down(), Misconfigured);
    EXPECT_FAILS(ours.latch("text").wait(), Misconfigured);
    EXPECT_FAILS(ours.semaphore("text").acquire(), Misconfigured);
    EXPECT_FAILS(ours.semaphore("lock").remove(), Misconfigured);
    EXPECT_EQ(server.command({"GET", "text"}).text, "12 monkeys");

    server.command({"HSET", "user:1", "age", "3"});
    EXPECT_FAILS(ours.lock("user:1").force_unlock(), Misconfigured);
    EXPECT_EQ(server.command({"HGET", "user:1", "age"}).text, "3");
}

TEST(RedissonRestart, TellsTheHolderBeforeANewClientIsGranted) {
    Replicated redis;
    const Lease lease = Client{redis.url()}.redisson().lock("x", lasting).acquire();
    redis.primary().kill();
    const Client impatient{redis.url(), {.connect_timeout = 200ms}};
    EXPECT_FAILS(impatient.redisson().semaphore("y").try_acquire_for(20ms), Unavailable);
    redis.primary().start();
    const auto next = Client{redis.url("")}.redisson().lock("x").try_acquire();
    EXPECT_FALSE(lease.valid());
    EXPECT_TRUE(next && next->token() > lease.token());
}

TEST(RedissonCluster, HasALedgerInEverySlot) {
    for (std::uint16_t slot = 0; slot < redis::slot_count; ++slot) {
        const auto bucket = static_cast<std::uint16_t>(redis::bucket_count + slot);
        ASSERT_EQ(Cluster::slot_of(redis::ledger_key("p", bucket)), slot);
    }
    for (const std::string key : {"x", "{a}b", "a{}{b}", "a{b", "a}b{c}", "{{a}}", "\xff\x80"}) {
        EXPECT_EQ(redis::slot_of(redis::foreign_key(key).bucket), Cluster::slot_of(key)) << key;
    }
}

TEST(RedissonCluster, KeepsAHoldAndItsWaiterWhileTheirSlotMoves) {
    Cluster redis{{.failure_timeout = 2min}};
    const Redisson holder = Client{redis.url()}.redisson();
    EXPECT_TRUE(
        mentions(message_of<Misconfigured>([&] { holder.latch("a{b}").wait(); }), "braces"));

    Lease lease = holder.lock("x", {.lease = 1500ms}).acquire();
    auto waiter = start_acquire(Client{redis.url()}.redisson().lock("x"));
    const auto both_listen = [&] {
        return listeners(redis.primary("x"), "redisson_lock__channel:{x}", true) == 2;
    };
    ASSERT_TRUE(eventually(both_listen));
    auto move = redis.begin_move(Cluster::slot_of("x"));
    EXPECT_EQ(move.move_keys(), 2);
    EXPECT_FALSE(waiter.ends_within(1600ms));
    move.finish();
    EXPECT_TRUE(eventually(both_listen));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
    const auto ledger = redis::ledger_key("latchkey", redis::foreign_key("x").bucket);
    EXPECT_GT(redis.primary("x").command({"TTL", ledger}).integer, 600);
}

} // namespace
} // namespace latchkey::test
