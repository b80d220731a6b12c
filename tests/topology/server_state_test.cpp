// Servers that evict, have just started, are loading, or have become replicas.

#include "topology/fixture.hpp"

#include <latchkey/scheduler.hpp>

#include <fmt/format.h>

namespace latchkey::test {
namespace {

void set_eviction(const Node& node, const char* max_memory, const char* policy) {
    node.command({"CONFIG", "SET", "maxmemory", max_memory, "maxmemory-policy", policy});
}

TEST(Eviction, IsRefusedWithTheRemedyUnlessItIsAccepted) {
    Replicated redis;
    for (const char* policy : {"allkeys-lru", "volatile-lru", "volatile-ttl"}) {
        set_eviction(redis.primary(), "1gb", policy);
        const auto message = refusal_of(Client{redis.url()});
        EXPECT_TRUE(mentions(message, policy));
        EXPECT_TRUE(mentions(message, "noeviction"));
        EXPECT_TRUE(mentions(message, "allow_eviction"));
    }
    EXPECT_EQ(redis.primary().command({"DBSIZE"}).integer, 0);
    expect_working(Client{redis.url(), {.allow_eviction = true}});
    EXPECT_NO_THROW(Client{redis.url("allow_eviction=true")}.ping());
}

TEST(Eviction, TakesBothALimitAndAPolicy) {
    Replicated redis;
    set_eviction(redis.primary(), "0", "allkeys-lru");
    EXPECT_TRUE(Client{redis.url()}.mutex("a").try_acquire());
    set_eviction(redis.primary(), "1gb", "noeviction");
    EXPECT_TRUE(Client{redis.url()}.mutex("b").try_acquire());
}

TEST(Eviction, IsNoticedWhenItIsTurnedOnOrOffUnderAClient) {
    Replicated redis;
    const auto mutex = Client{redis.url()}.mutex("orders", brief);
    const auto is_refused = [&] {
        try {
            return !mutex.acquire().valid();
        } catch (const Misconfigured&) {
            return true;
        }
    };
    EXPECT_FALSE(is_refused());
    set_eviction(redis.primary(), "1gb", "allkeys-lru");
    EXPECT_TRUE(eventually(is_refused));
    set_eviction(redis.primary(), "1gb", "noeviction");
    EXPECT_TRUE(eventually([&] { return !is_refused(); }));
}

TEST(Eviction, IsRefusedOnOneShardOfACluster) {
    Cluster redis{{.failure_timeout = never_fails}};
    auto& evicting = redis.primary(key_of("orders"));
    set_eviction(evicting, "1gb", "allkeys-lru");
    const auto& seed = &evicting == &redis.nodes()[0] ? redis.nodes()[1] : redis.nodes()[0];
    const Client client{fmt::format("redis://127.0.0.1:{}?min_uptime=0", seed.port())};
    EXPECT_TRUE(mentions(refusal_of(client), "allow_eviction"));
}

TEST(YoungServer, MakesEvenATryWaitAndIsNeverBusy) {
    const Stopwatch age;
    const Replicated redis;
    const Client client{redis.url("")};
    in_parallel(3, [&](int way) {
        const auto mutex = client.mutex(std::to_string(way), {.lease = 1s});
        const auto lease =
            way == 0 ? mutex.try_acquire() : mutex.try_acquire_for(way == 1 ? 100ms : patience);
        EXPECT_GE(age.elapsed(), 2s);
        EXPECT_TRUE(lease && lease->valid());
    });
}

TEST(YoungServer, IsWaitedForAsLongAsAskedAndTheWaitCanBeStopped) {
    Replicated redis;
    auto caller = start_acquire(Client{redis.url("min_uptime=1h")}.mutex("orders", lasting));
    EXPECT_FALSE(caller.ends_within(4s));
    caller.stop();
    EXPECT_FAILS(caller.get(), Stopped);
    EXPECT_TRUE(Client{redis.url()}.mutex("orders").try_acquire_for(patience));
}

class Restart : public ::testing::TestWithParam<Node::Data> {};

INSTANTIATE_TEST_SUITE_P(, Restart, ::testing::Values(Node::Data::lost, Node::Data::kept),
                         [](const auto& data) {
                             return data.param == Node::Data::lost ? "Empty" : "FromAnOldSnapshot";
                         });

TEST_P(Restart, IsKnownToTheHolderBeforeANewClientGetsTheLockWithAHigherToken) {
    Replicated redis;
    const auto mutex = Client{redis.url("")}.mutex("orders", lasting);
    mutex.acquire().release();
    redis.primary().command({"SAVE"});
    const auto lease = mutex.acquire();
    redis.primary().restart(GetParam());
    const auto next = Client{redis.url("")}.mutex("orders").try_acquire();
    EXPECT_TRUE(lease.stop_token().stop_requested());
    EXPECT_GT(next.value().token(), lease.token());
}

TEST(RestartedServer, GrantsNothingForAWholeLeaseToAClientThatKnewTheOneBefore) {
    Replicated redis;
    const auto mutex = Client{redis.url("")}.mutex("orders", {.lease = 5s});
    EXPECT_FALSE(mutex.is_locked());
    const Stopwatch age;
    redis.primary().restart();
    EXPECT_TRUE(mutex.acquire().valid());
    EXPECT_GE(age.elapsed(), 5s);
}

TEST(RestartedServer, KeepsAHoldThatIsInItsAppendOnlyFile) {
    Replicated redis{{.persistent = true}};
    auto lease = Client{redis.url("")}.mutex("orders", {.lease = 6s}).acquire();
    redis.primary().restart(Node::Data::kept);
    EXPECT_TRUE(is_renewed(lease));
    EXPECT_FALSE(Client{redis.url()}.mutex("orders").try_acquire());
    EXPECT_TRUE(lease.release());
}

TEST(RestartedServer, DoesNotGetATickRunAgainByGoingBackToASnapshot) {
    Replicated redis;
    auto& server = redis.primary();
    const auto tick =
        std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now()) + 2s;
    const std::chrono::hh_mm_ss time{tick - std::chrono::floor<std::chrono::days>(tick)};
    std::atomic<int> runs = 0;
    Scheduler jobs{Client{redis.url()}};
    jobs.add("daily",
             Cron{fmt::format("{} {} {} * * *", time.seconds().count(), time.minutes().count(),
                              time.hours().count()),
                  "UTC"},
             [&] { ++runs; });
    server.command({"SAVE"});
    ASSERT_TRUE(eventually([&] { return jobs.history("daily").size() == 1; }));

    server.restart(Node::Data::kept);
    EXPECT_TRUE(jobs.history("daily").empty());
    EXPECT_TRUE(throughout(2s, [&] { return runs == 1; }));
    jobs.trigger("daily");
    EXPECT_TRUE(eventually([&] { return runs == 2; }));
}

TEST(RestartedServer, IsWaitedForWhileItLoadsItsData) {
    Replicated redis{{.configuration = "key-load-delay 10000\n"
                                       "loading-process-events-interval-bytes 1024"}};
    auto& server = redis.primary();
    auto lease = Client{redis.url()}.mutex("orders", lasting).acquire();
    server.command({"EVAL", "for i = 1, 150 do redis.call('SET', i, ARGV[1]) end", "0",
                    std::string(1024, 'x')});
    server.command({"SAVE"});
    server.restart(Node::Data::kept);
    ASSERT_EQ(server.info("loading"), "1");
    auto newcomer = start_acquire(Client{redis.url(), {.connect_timeout = patience}}.mutex("new"));
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(newcomer.get().valid());
    EXPECT_FALSE(stores(server, "orders"));
}

TEST(MovingAddress, IsFollowedWhenTheOldPrimaryAnswersReadOnly) {
    Replicated redis{{.replicas = 1}};
    const auto latch = Client{redis.url()}.latch("import", 3);
    latch.count_down();
    redis.switch_over();
    latch.count_down();
    EXPECT_EQ(latch.count(), 1);
}

TEST(MovingAddress, ThatLeadsToAReplicaIsBlamedThoughTheLastAttemptRunsOutOfTime) {
    Replicated redis{{.replicas = 1}};
    const Node& replica = redis.nodes()[1];
    redis.endpoint().point_at(replica.port());
    const Client client{redis.url(), {.connect_timeout = 3s}};
    Background<void> caller{[&](const std::stop_token&) { client.ping(); }};
    ASSERT_TRUE(eventually([&] { return calls_of(replica, "hello") >= 2; }));
    redis.endpoint().stall("");
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { caller.get(); }), "replica"));
}

TEST(MovingAddress, IsWaitedForWhileItStillLeadsToAReplica) {
    Replicated redis{{.replicas = 1}};
    redis.endpoint().point_at(redis.nodes()[1].port());
    const Client hasty{redis.url(), {.connect_timeout = 1s}};
    EXPECT_TRUE(mentions(message_of<Unavailable>([&] { hasty.ping(); }), "replica"));
    auto caller = start_acquire(Client{redis.url(), {.connect_timeout = patience}}.mutex("orders"));
    EXPECT_FALSE(caller.ends_within(a_recheck));
    redis.endpoint().point_at(redis.primary().port());
    EXPECT_TRUE(caller.get().valid());
}

} // namespace
} // namespace latchkey::test
