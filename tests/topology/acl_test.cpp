// The rules come from the manual, so that what it says is what is tested.

#include "topology/fixture.hpp"

#include <fstream>

namespace latchkey::test {
namespace {

using Words = std::vector<std::string>;

/// The manual's `ACL SETUSER` command that grants `right`.
Words documented(const std::string& right) {
    std::ifstream page{DEPLOYMENT_PAGE};
    Words block;
    for (std::string word; page >> word;) {
        if (word != "```") {
            block.push_back(word);
        } else if (std::ranges::count(block, right) == 1 && block.front() == "ACL") {
            return block;
        } else {
            block.clear();
        }
    }
    throw std::runtime_error{"the manual has no ACL with " + right};
}

void run_on(std::deque<Node>& nodes, const Words& command) {
    for (const auto& node : nodes) {
        node.command(command);
    }
}

Client user_of(const Topology& redis, const std::string& query = "min_uptime=0") {
    return Client{redis.url(query), {.user = "latchkey", .password = "PASSWORD"}};
}

void expect_nothing_denied(std::deque<Node>& nodes) {
    for (const auto& node : nodes) {
        for (const auto& entry : node.command({"ACL", "LOG"}).elements) {
            ADD_FAILURE() << "denied: " << entry.elements.at(7).text;
        }
    }
}

TEST(SmallestAcl, IsEnoughOnOneServer) {
    Replicated redis;
    run_on(redis.nodes(), documented("+evalsha"));
    const auto client = user_of(redis, "");
    expect_working(client);
    const auto lease = client.mutex("orders", brief).acquire();
    redis.primary().command({"SCRIPT", "FLUSH"});
    redis.primary().command({"CLIENT", "KILL", "USER", "latchkey"});
    EXPECT_TRUE(is_renewed(lease));

    run_on(redis.nodes(), documented("+select"));
    expect_working(user_of(redis, "db=1"));
    expect_nothing_denied(redis.nodes());
}

TEST(SmallestAcl, HasNoRightToSpareAndEachMissingOneIsNamed) {
    Replicated redis;
    const auto full = documented("+evalsha");
    for (const auto& right : Words{std::ranges::find(full, "~latchkey:*"), full.end()}) {
        SCOPED_TRACE(right);
        auto less = full;
        std::erase(less, right);
        redis.primary().command({"ACL", "DELUSER", "latchkey"});
        redis.primary().command(less);
        auto message = refusal_of(user_of(redis));
        std::ranges::transform(message, message.begin(), ::tolower);
        EXPECT_TRUE(mentions(message, right.substr(1)));
    }
    EXPECT_EQ(redis.primary().command({"DBSIZE"}).integer, 0);
}

TEST(SmallestAcl, LetsABusyBarrierSkipRepliesOnlyWithTheRightToDoSo) {
    Replicated redis;
    run_on(redis.nodes(), documented("+evalsha"));
    const auto go_round = [&](const std::string& name) {
        const auto barrier = user_of(redis).barrier(name, 1);
        for (int round = 0; round < 50; ++round) {
            EXPECT_EQ(barrier.arrive_and_wait().generation, round);
        }
        return calls_of(redis.primary(), "client|reply");
    };
    EXPECT_EQ(go_round("denied"), 0);
    run_on(redis.nodes(), documented("+client|reply"));
    EXPECT_GT(go_round("allowed"), 5);
}

TEST(SmallestAcl, KeepsABusyBarrierGoingWhenTheRightToSkipRepliesIsTakenAway) {
    Replicated redis;
    run_on(redis.nodes(), documented("+evalsha"));
    run_on(redis.nodes(), documented("+client|reply"));
    const auto barrier = user_of(redis).barrier("step", 1);
    for (int round = 0; round < 50; ++round) {
        if (round == 25) {
            redis.primary().command({"ACL", "SETUSER", "latchkey", "-client|reply"});
        }
        EXPECT_EQ(barrier.arrive_and_wait().generation, round);
    }
}

TEST(SmallestAcl, LeavesNoPhantomPartyBehindAnArrivalThatWasCountedAndThenRefused) {
    Replicated redis{{.replicas = 1}};
    run_on(redis.nodes(), documented("+evalsha")); // without WAIT
    const Client other{redis.url()};
    other.barrier("step", 2).create();
    const auto refused = user_of(redis).barrier("step", 2, {.on_leave = OnLeave::withdraw});
    EXPECT_THROW(refused.arrive_and_wait(), Misconfigured);
    EXPECT_THROW(refused.arrive_and_wait(), Misconfigured);
    EXPECT_EQ(other.describe("step").value().generation, 0);
}

TEST(SmallestAcl, IsEnoughOnAClusterThatReshardsAndLosesAReplica) {
    Cluster redis{{.replicas = 1, .failure_timeout = 3s}};
    for (const char* right : {"+evalsha", "+wait", "+asking"}) {
        run_on(redis.nodes(), documented(right));
    }
    const auto client = user_of(redis);
    expect_working(client);
    auto lease = client.mutex("orders", {.lease = 9s}).acquire();
    auto move = redis.begin_move(Cluster::slot_of(key_of("orders")));
    move.move_keys();
    EXPECT_TRUE(is_renewed(lease));
    move.finish();
    EXPECT_TRUE(is_renewed(lease));

    auto* replica = redis.replicas_of(redis.primary(key_of("orders"))).at(0);
    replica->kill();
    EXPECT_TRUE(is_renewed(lease));
    replica->start();
    expect_nothing_denied(redis.nodes());
}

TEST(SmallestAcl, IsEnoughUnderSentinels) {
    Sentinels redis{{.replicas = 1, .failure_timeout = never_fails}};
    run_on(redis.nodes(), documented("+evalsha"));
    run_on(redis.nodes(), documented("+wait"));
    run_on(redis.sentinels(), documented("+sentinel|master"));
    expect_working(user_of(redis, "min_uptime=0&sentinel_user=finder&sentinel_password=PASSWORD"));
    expect_nothing_denied(redis.nodes());
    expect_nothing_denied(redis.sentinels());
}

TEST(Prefix, StartsEveryKeyAndChannelOnACluster) {
    Cluster redis{{.failure_timeout = never_fails}};
    auto rules = documented("+evalsha");
    for (auto& rule : rules) {
        rule = replaced(rule, {{"latchkey:", "billing:"}});
    }
    run_on(redis.nodes(), rules);
    run_on(redis.nodes(), documented("+asking"));
    expect_working(user_of(redis, "min_uptime=0&prefix=billing"));
    expect_nothing_denied(redis.nodes());
    EXPECT_TRUE(mentions(refusal_of(user_of(redis)), "~latchkey:*"));
}

/// A managed service denies a command by an ACL, or by renaming it away.
class DeniedCommand : public ::testing::TestWithParam<std::string> {
protected:
    static testing::ServerOptions denying(const std::string& command) {
        if (GetParam() == "Renamed") {
            return {.arguments = {"--rename-command", command, ""}};
        }
        return {
            .arguments = {"--user", "default", "on", "nopass", "~*", "&*", "+@all", "-" + command}};
    }

    static std::string url_of(const testing::Server& server, const std::string& query) {
        return "redis://127.0.0.1:" + std::to_string(server.port()) + "?" + query;
    }
};

INSTANTIATE_TEST_SUITE_P(, DeniedCommand, ::testing::Values("ByAcl", "Renamed"),
                         [](const auto& way) { return way.param; });

TEST_P(DeniedCommand, ConfigIsNotMissed) {
    const testing::Server server{denying("config")};
    expect_working(Client{url_of(server, "")});
}

TEST_P(DeniedCommand, InfoIsRefusedUntilEachGuaranteeIsWaived) {
    const testing::Server server{denying("info")};
    std::string waivers;
    for (const std::string waiver : {"allow_eviction=true", "min_uptime=0", "replicas=0"}) {
        EXPECT_TRUE(mentions(refusal_of(Client{url_of(server, waivers)}), waiver));
        waivers += (waivers.empty() ? "" : "&") + waiver;
    }
    const Client client{url_of(server, waivers)};
    expect_working(client);
    const auto lease = client.mutex("orders", brief).acquire();
    redis_command(server.port(), {"SCRIPT", "FLUSH"});
    EXPECT_TRUE(is_renewed(lease));
}

TEST_P(DeniedCommand, WaitIsMissedOnlyOnceThereIsAReplica) {
    const testing::Server server{denying("wait")};
    expect_working(Client{url_of(server, "min_uptime=0")}, "alone");
    redis_command(server.port(), {"CONFIG", "SET", "repl-diskless-sync", "no"});
    const testing::Server replica{
        {.arguments = {"--replicaof", "127.0.0.1", std::to_string(server.port())}}};
    ASSERT_TRUE(eventually([&] {
        return bool{mentions(redis_command(server.port(), {"INFO"}).text, "state=online")};
    }));
    EXPECT_TRUE(mentions(refusal_of(Client{url_of(server, "min_uptime=0")}), "replicas=0"));
    const Client waived{url_of(server, "min_uptime=0&replicas=0")};
    expect_working(waived);
    EXPECT_FALSE(waived.mutex("orders").is_locked());
}

} // namespace
} // namespace latchkey::test
