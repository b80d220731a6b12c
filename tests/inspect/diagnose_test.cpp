#include "inspect/fixture.hpp"
#include "support/topology/replicated.hpp"

#include <algorithm>

namespace latchkey::test {
namespace {

using Diagnose = Inspection;

Finding on(const std::vector<Finding>& findings, std::string_view topic) {
    const auto found = std::ranges::find(findings, topic, &Finding::topic);
    return found == findings.end() ? throw std::runtime_error{"no such finding"} : *found;
}

Health worst_of(const std::vector<Finding>& findings) {
    return std::ranges::max(findings, {}, &Finding::health).health;
}

TEST_F(Diagnose, ExaminesEachPrimaryAndAcceptsWhatTheClientDoes) {
    const auto findings = client.diagnose();
    for (const auto* const topic :
         {"version", "round_trip", "permissions", "eviction", "persistence", "replicas"}) {
        EXPECT_EQ(std::ranges::count(findings, topic, &Finding::topic), redis.primaries()) << topic;
    }
    EXPECT_EQ(on(findings, "client").health, Health::ok);
    EXPECT_EQ(worst_of(findings), Health::warning);
    EXPECT_TRUE(mentions(on(findings, "persistence").fix, "appendonly"));
}

TEST(DiagnoseRefusal, NamesTheCauseAndTheFixExactlyWhenTheClientRefuses) {
    struct Case {
        std::vector<std::string> change;
        std::string query;
        std::string topic;
        Health health;
        std::string fix;
    };
    const std::vector<std::string> evict{"CONFIG",           "SET",        "maxmemory", "1gb",
                                         "maxmemory-policy", "allkeys-lru"};
    const auto deny = [](const std::string& rule) {
        return std::vector<std::string>{"ACL", "SETUSER", "app",   "on", ">secret",
                                        "~*",  "&*",      "+@all", rule};
    };
    const std::string app = "&user=app&password=secret";
    const std::vector<Case> cases{
        {deny("-hset"), app, "permissions", Health::problem, "~latchkey:*"},
        {deny("-eval"), app, "permissions", Health::problem, "rights"},
        {deny("-scan"), app, "permissions", Health::ok, "+scan"},
        {deny("-config"), app, "persistence", Health::warning, "appendonly"},
        {deny("-info"), app, "eviction", Health::problem, "+info"},
        {deny("-info"), app + "&allow_eviction=true", "replicas", Health::problem, "+info"},
        {deny("-info"), app + "&allow_eviction=true&replicas=0", "replicas", Health::warning,
         "+info"},
        {deny("-wait"), app + "&replicas=1", "replicas", Health::problem, "+wait"},
        {deny("off"), app, "connection", Health::problem, "Check both"},
        {{"PING"}, "&db=99", "permissions", Health::problem, "lower"},
        {evict, "", "eviction", Health::problem, "noeviction"},
        {evict, "&allow_eviction=true", "eviction", Health::warning, "noeviction"}};

    const testing::Server server;
    for (const Case& each : cases) {
        SCOPED_TRACE(each.change.back() + " " + each.query);
        redis_command(server.port(), each.change);
        const Client client{server.url() + each.query};
        const auto findings = client.diagnose();
        EXPECT_EQ(on(findings, each.topic).health, each.health);
        EXPECT_TRUE(mentions(on(findings, each.topic).fix, each.fix));
        if (each.health == Health::problem) {
            EXPECT_THROW(client.ping(), Misconfigured);
        } else {
            EXPECT_EQ(on(findings, "client").health, Health::ok);
        }
    }
}

TEST(DiagnoseRefusal, WeighsReplicasAgainstWhatTheUrlAsksFor) {
    Replicated redis{{.replicas = 1}};
    const auto replicas = [](const std::string& url) {
        return on(Client{url}.diagnose(), "replicas");
    };
    EXPECT_EQ(replicas(redis.url()).fact, "1 online, and a grant waits for 1");
    EXPECT_EQ(replicas(redis.url("replicas=0")).health, Health::warning);
    EXPECT_EQ(replicas(redis.url("replicas=2")).health, Health::problem);
    EXPECT_TRUE(mentions(replicas(redis.replicas_of(redis.primary()).at(0)->server().url()).fact,
                         "itself a replica"));
}

TEST(DiagnoseRefusal, WarnsOfAUrlThatWaitsForOnlySomeReplicas) {
    Replicated redis{{.replicas = 2}};
    Topology::await_acknowledgements(redis.primary());
    EXPECT_EQ(on(Client{redis.url()}.diagnose(), "replicas").fact,
              "2 online, and a grant waits for 2");
    EXPECT_EQ(on(Client{redis.url("replicas=1")}.diagnose(), "replicas").health, Health::warning);
}

TEST(DiagnoseRefusal, BlamesASilentReplicaWhileObjectsCanStillBeListed) {
    Replicated redis{{.replicas = 1}};
    Client{redis.url()}.latch("import", 1).create();
    redis.replicas_of(redis.primary()).at(0)->pause();
    const Client client{redis.url()};
    EXPECT_EQ(client.list().size(), 1);
    ASSERT_TRUE(eventually([&] {
        const std::string replica = redis.primary().info("slave0");
        return std::stoi(replica.substr(replica.find("lag=") + 4)) > 2;
    }));
    EXPECT_TRUE(mentions(on(client.diagnose(), "replicas").fact, "1 not acknowledging"));
}

} // namespace
} // namespace latchkey::test
