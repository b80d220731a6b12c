#include "inspect/fixture.hpp"

namespace latchkey::test {
namespace {

using List = Inspection;
using ListOnOneServer = Inspection;
using Names = std::vector<std::string>;

Names names_in(const std::vector<ObjectInfo>& objects) {
    Names names;
    for (const ObjectInfo& object : objects) {
        names.push_back(object.name);
    }
    return names;
}

TEST_F(List, FindsEveryObjectOnEveryShardInTheOrderOfTheirNames) {
    Names names;
    for (int number = 1000; number < 1600; ++number) {
        names.push_back("orders/" + std::to_string(number));
    }
    std::vector<Lease> leases(names.size());
    in_parallel(6, [&](int thread) {
        for (auto index = static_cast<std::size_t>(thread); index < names.size(); index += 6) {
            leases[index] = client.mutex(names[index], lasting).acquire();
        }
    });
    const auto objects = other.list();
    ASSERT_EQ(names_in(objects), names);
    EXPECT_EQ(objects.back().holders.at(0).token, leases.back().token());
    EXPECT_EQ(names_in(other.list("*/159[89]")), (Names{"orders/1598", "orders/1599"}));
    EXPECT_TRUE(other.list("orders").empty());
    EXPECT_FAILS(other.list(""), std::invalid_argument);
}

TEST_F(List, TakesItsPrefixAndEveryNameLiterally) {
    const auto starred = redis.client({.prefix = "l*"});
    const std::string odd{"{a}*\0\xff", 6};
    starred.latch(odd, 1).create();
    starred.latch("{a}b", 1).create();
    client.latch("not theirs", 1).create();
    EXPECT_EQ(names_in(starred.list()), (Names{odd, "{a}b"}));
    EXPECT_EQ(names_in(starred.list("{a}\\**")), Names{odd});
}

TEST_F(List, WorksInAForkedChild) {
    client.latch("import", 1).create();
    EXPECT_EQ(client.list().size(), 1);
    EXPECT_TRUE(Forked{[&] { EXPECT_EQ(client.list().size(), 1); }}.passed());
}

TEST_F(ListOnOneServer, GoesOnPastKeysThatItCannotRead) {
    const auto store_head = [&](const std::string& name, const std::string& head) {
        redis.command({"EVAL", "redis.call('HSET', KEYS[1], 'head', cmsgpack.pack(" + head + "))",
                       "1", key_of(name)});
    };
    store_head("a newer format", "{format = 2, kind = 'mutex'}");
    store_head("a newer kind", "{format = 1, kind = 'limiter'}");
    store_head("damaged", "{format = 1, kind = 'barrier'}");
    redis.command({"SET", key_of("damaged too"), "1 ab:1 and so on"});
    redis.command({"LPUSH", key_of("foreign"), "x"});
    redis.command({"SET", "latchkey:{zzz}:wrong tag", "x"});
    client.latch("good", 1).create();

    const auto objects = other.list();
    ASSERT_EQ(names_in(objects), (Names{"a newer format", "a newer kind", "damaged", "damaged too",
                                        "foreign", "good"}));
    EXPECT_TRUE(mentions(objects[0].cause, "format 2"));
    for (const ObjectInfo& object : objects) {
        if (object.name != "good") {
            EXPECT_EQ(object.state, ObjectState::unreadable) << object.name;
            EXPECT_FAILS(other.remove(object.name), Misconfigured);
        }
    }
    EXPECT_EQ(other.list().size(), objects.size());
}

TEST_F(ListOnOneServer, LooksInTheClientsOwnDatabase) {
    const auto elsewhere = redis.client({.database = 3});
    elsewhere.latch("there", 1).create();
    client.latch("here", 1).create();
    EXPECT_EQ(names_in(elsewhere.list()), Names{"there"});
}

TEST_F(ListOnOneServer, NamesTheRightsThatOnlyAnOperatorNeeds) {
    redis.command({"ACL", "SETUSER", "app", "on", ">pw", "~*", "&*", "+@all", "-scan", "-hscan"});
    const auto app = redis.client({.user = "app", .password = "pw"});
    app.latch("import", 2).count_down_once("a");
    EXPECT_EQ(app.describe("import", Detail::summary).value().reached, 1);
    EXPECT_TRUE(mentions(message_of<Misconfigured>([&] { return app.list(); }), "+scan"));
    EXPECT_TRUE(
        mentions(message_of<Misconfigured>([&] { return app.describe("import"); }), "+hscan"));
}

} // namespace
} // namespace latchkey::test
