// Sockets, credentials and database numbers: these need a deployment of one plain server.

#include "library/throng.hpp"

#include <algorithm>
#include <atomic>

namespace latchkey::test {
namespace {

class SingleServer : public ::testing::Test {
protected:
    [[nodiscard]] std::string url(const std::string& credentials,
                                  const std::string& rest = "") const {
        const auto* const separator = !rest.contains('?') ? "?" : "&";
        return "redis://" + credentials + host + rest + separator + "min_uptime=0";
    }

    /// Shows that `client` can use both its connections.
    static void expect_working(const Client& client) {
        const auto barrier = client.barrier("step", 2);
        auto first = start_arrival(barrier);
        EXPECT_TRUE(barrier.arrive_and_wait_for(patience));
        const auto lease = client.mutex("orders", {.lease = long_lease}).acquire();
        EXPECT_TRUE(client.mutex("orders").force_unlock());
        EXPECT_TRUE(eventually([&] { return lease.stop_token().stop_requested(); }));
    }

    Deployment redis;
    testing::Server& server = redis.single_server();
    std::string host = "127.0.0.1:" + std::to_string(server.port());
};

TEST_F(SingleServer, IsTheSameOverTcpAndItsUnixSocket) {
    expect_working(Client{server.unix_url()});
    const auto lease = Client{server.unix_url()}.mutex("orders").acquire();
    EXPECT_FALSE(Client{"valkey://" + host + "?min_uptime=0"}.mutex("orders").try_acquire());
    EXPECT_FALSE(Client{"redis://localhost:" + std::to_string(server.port()) + "?min_uptime=0"}
                     .mutex("orders")
                     .try_acquire());
}

TEST_F(SingleServer, TakesAPasswordFromTheUrlOrTheOptions) {
    redis.command({"CONFIG", "SET", "requirepass", "p@ss/w:rd 비밀"});
    const std::string encoded = "p%40ss%2Fw%3Ard%20%EB%B9%84%EB%B0%80";
    expect_working(Client{url(":" + encoded + "@")});
    expect_working(Client{url(encoded + "@"), {.password = "the URL wins"}});
    expect_working(Client{server.unix_url(), {.password = "p@ss/w:rd 비밀"}});
}

TEST_F(SingleServer, TakesAPasswordThatLooksLikeAnOption) {
    redis.command({"CONFIG", "SET", "requirepass", "mypassword=1"});
    EXPECT_NO_THROW(Client{url(":mypassword=1@")}.ping());
    EXPECT_NO_THROW(Client{url("", "?password=mypassword=1")}.ping());
}

TEST_F(SingleServer, RefusesAMissingOrWrongPasswordWithoutShowingIt) {
    redis.command({"CONFIG", "SET", "requirepass", "right"});
    EXPECT_TRUE(mentions(message_of<Misconfigured>([&] { Client{url("")}.ping(); }), "password"));
    for (const auto& client : {Client{url(":hunter2@")}, Client{url("", "?password=hunter2")},
                               Client{url(""), {.user = "nobody", .password = "hunter2"}}}) {
        const auto message = message_of<Misconfigured>([&] { return client.mutex("a").acquire(); });
        EXPECT_TRUE(mentions(message, host));
        EXPECT_FALSE(mentions(message, "hunter2"));
        EXPECT_FALSE(mentions(client.address(), "hunter2"));
    }
}

TEST_F(SingleServer, IsReportedUnavailableWithoutThePassword) {
    server.stop();
    const Client client{url("app:hunter2@"), {.connect_timeout = 200ms}};
    const auto message = message_of<Unavailable>([&] { client.ping(); });
    EXPECT_TRUE(mentions(message, host));
    EXPECT_FALSE(mentions(message, "hunter2"));
}

// A spokesman tells only those who know the round, and one call cannot teach it to so many.
TEST_F(SingleServer, LeavesNoLatchToSpokesmenWhileEarlyWaitersLackItsRound) {
    Proxy& proxy = redis.add_proxy();
    const auto theirs = redis.client(proxy).latch("import");
    Throng<bool> throng{[&](int) { return theirs.async_wait_for(long_lease); }};
    EXPECT_FALSE(theirs.armed_count());
    proxy.refuse();
    const auto latch = redis.client().latch("import");
    EXPECT_TRUE(latch.try_set_count(1));
    latch.count_down();
    const auto key = redis_command(server.port(), {"KEYS", "*:import"}).elements.at(0).text;
    EXPECT_EQ(redis_command(server.port(), {"HEXISTS", key, "passed"}).integer, 0);
    proxy.heal();
    EXPECT_EQ(std::ranges::count(throng.get_all(), true), throng_size);
}

TEST_F(SingleServer, ServesAnAclUserWhoIsConfinedToThePrefix) {
    redis.command({"ACL", "SETUSER", "app", "on", ">secret", "~latchkey:*", "&latchkey:*", "+@all",
                   "-@dangerous", "+info"});
    redis.command({"ACL", "SETUSER", "default", "off"});
    expect_working(Client{url("app:secret@")});
    expect_working(Client{url(""), {.user = "app", .password = "secret"}});
}

TEST_F(SingleServer, RefusesAnAclUserWithoutChannelsBeforeAnythingIsWritten) {
    redis.command({"ACL", "SETUSER", "app", "on", ">secret", "~*", "resetchannels", "+@all"});
    const Client client{url("app:secret@")};
    EXPECT_TRUE(mentions(message_of<Misconfigured>([&] { client.ping(); }), "channel"));
    EXPECT_FAILS(client.mutex("orders").acquire(), Misconfigured);
    EXPECT_THROW(client.latch("import", 2).count_down(), Misconfigured);
    EXPECT_EQ(redis.stored_objects(), 0);

    redis.command({"ACL", "SETUSER", "app", "allchannels"});
    expect_working(client);
}

TEST_F(SingleServer, RefusesAnAclUserWithoutKeysOrScripts) {
    redis.command({"ACL", "SETUSER", "keyless", "on", ">secret", "~other:*", "&*", "+@all"});
    redis.command({"ACL", "SETUSER", "mute", "on", ">secret", "~*", "&*", "+@all", "-@scripting"});
    EXPECT_THROW(Client{url("keyless:secret@")}.ping(), Misconfigured);
    EXPECT_THROW(Client{url("mute:secret@")}.ping(), Misconfigured);
}

TEST_F(SingleServer, KeepsDatabasesApartAlsoAfterAReconnect) {
    const Client third{url("", "/3")};
    expect_working(third);
    const auto lease = third.mutex("orders").acquire();
    EXPECT_EQ(redis.stored_objects(), 0);
    EXPECT_TRUE(Client{url("", "/4")}.mutex("orders").try_acquire());
    EXPECT_TRUE(Client(url(""), {.database = 3}).mutex("orders").is_locked());
    EXPECT_TRUE(Client(url("", "/3"), {.database = 4}).mutex("orders").is_locked());
    EXPECT_TRUE(Client{server.unix_url() + "&db=3"}.mutex("orders").is_locked());
    redis.command({"CLIENT", "KILL", "TYPE", "normal"});
    EXPECT_TRUE(third.mutex("orders").is_locked());
}

TEST_F(SingleServer, RefusesADatabaseThatItDoesNotHave) {
    EXPECT_TRUE(
        mentions(message_of<Misconfigured>([&] { Client{url("", "/99")}.ping(); }), "database"));
}

TEST_F(SingleServer, TakesOptionsFromTheQueryAndGivesAnAddressThatLeadsBack) {
    const Client client{url("", "/2?prefix=billing&request_timeout=1s"), {.prefix = "other"}};
    const auto lease = client.mutex("orders").acquire();
    EXPECT_TRUE(Client(url("", "/2"), {.prefix = "billing"}).mutex("orders").is_locked());
    EXPECT_TRUE(Client(client.address(), {.min_uptime = 0s}).mutex("orders").is_locked());
    server.pause();
    const Stopwatch watch;
    EXPECT_THROW(client.ping(), Unavailable);
    EXPECT_LT(watch.elapsed(), 1s + promptly);
    server.resume();
}

TEST_F(SingleServer, DoesNotCountALateRepeatAtABarrierThatHasExpiredSince) {
    Proxy& proxy = redis.add_proxy();
    const auto barrier =
        redis.client(proxy).barrier("step", 1, {.ttl = short_lease, .lease = short_lease});
    std::atomic<int> rounds = 0;
    Background<void> party{[&](const std::stop_token& stop) {
        while (true) {
            barrier.arrive_and_wait(stop);
            ++rounds;
        }
    }};
    // The cut may fall in a pause between two rounds, after which a new barrier is right.
    for (int cuts = 0; cuts < 5 && !party.ends_within(0s); ++cuts) {
        ASSERT_TRUE(eventually([&, before = rounds.load()] { return rounds > before + 5; }));
        proxy.drop_replies();
        ASSERT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
        const int before = rounds;
        proxy.heal();
        ASSERT_TRUE(eventually([&] { return rounds > before || party.ends_within(0s); }));
    }
    EXPECT_THROW(party.get(), Broken);
}

} // namespace
} // namespace latchkey::test
