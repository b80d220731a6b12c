#include "library/fixture.hpp"

#include <limits>

namespace latchkey::test {
namespace {

using namespace std::string_literals;

/// Every test also shows that the refusal changed nothing.
class BadInput : public ::testing::Test {
protected:
    void TearDown() override { EXPECT_EQ(redis.stored_objects(), 0); }

    Deployment redis;
    Client client = redis.client();
};

#define EXPECT_REFUSED(call) EXPECT_FAILS(call, std::invalid_argument)

TEST_F(BadInput, NameThatIsEmptyOrOverAKibibyteIsRefused) {
    for (const auto& name : {""s, std::string(limits::max_name_size + 1, 'x')}) {
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>([&] { return client.mutex(name); }),
                             "name"));
        EXPECT_REFUSED(client.semaphore(name, 1));
        EXPECT_REFUSED(client.semaphore(name));
        EXPECT_REFUSED(client.latch(name, 1));
        EXPECT_REFUSED(client.latch(name));
        EXPECT_REFUSED(client.barrier(name, 1));
        EXPECT_REFUSED(client.barrier(name));
        EXPECT_REFUSED(client.latch("import", 2).count_down_once(name));
    }
}

TEST_F(BadInput, CountThatIsZeroNegativeOrAbsurdIsRefused) {
    using Limits = std::numeric_limits<std::int64_t>;
    for (const auto count : {0L, -1L, Limits::min(), limits::max_count + 1, Limits::max()}) {
        SCOPED_TRACE(count);
        EXPECT_REFUSED(client.semaphore("pool", count));
        EXPECT_REFUSED(client.latch("import", count));
        EXPECT_REFUSED(client.barrier("step", count));
        EXPECT_REFUSED(client.semaphore("pool", 3).try_acquire(count));
        EXPECT_REFUSED(client.latch("import").try_set_count(count));
        if (count != 0) {
            EXPECT_REFUSED(client.semaphore("pool").set_permits(count));
            EXPECT_REFUSED(client.latch("import", 3).count_down(count));
        }
    }
}

TEST_F(BadInput, LeaseThatIsZeroNegativeOrAbsurdIsRefused) {
    for (const Duration lease : {Duration{0s},
                                 {-1s},
                                 {limits::min_lease - 1ms},
                                 {limits::max_lease + 1ms},
                                 {std::chrono::hours::max()}}) {
        EXPECT_TRUE(mentions(message_of<std::invalid_argument>(
                                 [&] { return client.mutex("orders", {.lease = lease}); }),
                             "lease"));
        EXPECT_REFUSED(client.semaphore("pool", 1, {.lease = lease}));
        EXPECT_REFUSED(client.barrier("step", 1, {.lease = lease}));
    }
}

TEST_F(BadInput, RetentionThatIsZeroNegativeOrAbsurdIsRefused) {
    for (const Duration time :
         {Duration{0s}, {-1s}, {limits::max_retention + 1ms}, Duration::forever()}) {
        EXPECT_REFUSED(client.latch("import", 1, {.keep = time}));
        EXPECT_REFUSED(client.latch("import", 1, {.ttl = time}));
        EXPECT_REFUSED(client.barrier("step", 1, {.ttl = time}));
    }
}

TEST_F(BadInput, PartyWithAnOverlongIdOrAnImpossibleGenerationIsRefused) {
    const auto barrier = client.barrier("step", 1);
    EXPECT_REFUSED(barrier.arrive_and_wait({.id = std::string(limits::max_name_size + 1, 'x')}));
    EXPECT_REFUSED(barrier.arrive_and_wait({.generation = -1}));
    EXPECT_REFUSED(
        barrier.arrive_and_wait({.generation = std::numeric_limits<std::int64_t>::max()}));
}

TEST_F(BadInput, CreateWithoutACountIsRefused) {
    EXPECT_REFUSED(client.latch("import").create());
    EXPECT_REFUSED(client.barrier("step").create());
}

TEST_F(BadInput, MalformedUrlIsRefusedWithoutShowingItsPassword) {
    for (const char* url :
         {"", "hunter2@127.0.0.1", "http://:hunter2@127.0.0.1", "redis://:hunter2@",
          "redis://:hunter2@127.0.0.1:port", "redis://:hunter2@127.0.0.1:0",
          "redis://:hunter2@127.0.0.1:65536", "redis://:hunter2@127.0.0.1/one",
          "redis://:hunter2@127.0.0.1/-1", "redis://:hunter2@[::1", "redis://app:hunter2",
          "redis://:hunter2@127.0.0.1?no_such_option=1", "redis://127.0.0.1?pasword=hunter2",
          "redis://:hunter2@127.0.0.1?request_timeout=soon", "unix://",
          "redis://127.0.0.1?prefix=a?password=hunter2", "redis://127.0.0.1?db=1;Password=hunter2",
          "redis+sentinel://127.0.0.1/main&sentinel_password=hunter2",
          "unix:///tmp/a&password=hunter2"}) {
        SCOPED_TRACE(url);
        EXPECT_FALSE(
            mentions(message_of<std::invalid_argument>([&] { return Client{url}; }), "hunter2"));
    }
}

TEST_F(BadInput, UrlWithSeveralHostsIsToldWhichFormsThereAre) {
    EXPECT_TRUE(mentions(
        message_of<std::invalid_argument>([] { return Client{"redis://127.0.0.1:1,127.0.0.1:2"}; }),
        "one node of a cluster"));
}

TEST_F(BadInput, ClientOptionOutOfRangeIsRefused) {
    EXPECT_REFUSED(redis.client({.database = -1}));
    for (const Duration time : {Duration{0s}, {-1s}, Duration::forever()}) {
        EXPECT_REFUSED(redis.client({.connect_timeout = time}));
        EXPECT_REFUSED(redis.client({.request_timeout = time}));
        EXPECT_REFUSED(redis.client({.health_check_interval = time}));
    }
}

TEST(Name, StandsForOneKindOfObjectAtATime) {
    const Deployment redis;
    const auto client = redis.client();
    auto lease = client.mutex("mutex").acquire();
    auto permit = client.semaphore("semaphore", 1).acquire();
    client.latch("latch", 2).create();
    client.barrier("barrier", 1).create();

    using Use = std::function<void(const std::string&)>;
    const std::vector<std::pair<std::string, Use>> uses{
        {"mutex", [&](const auto& name) { return client.mutex(name).try_acquire(); }},
        {"mutex", [&](const auto& name) { client.mutex(name).force_unlock(); }},
        {"semaphore", [&](const auto& name) { return client.semaphore(name, 1).try_acquire(); }},
        {"semaphore", [&](const auto& name) { client.semaphore(name).set_permits(5); }},
        {"latch", [&](const auto& name) { client.latch(name, 2).count_down(); }},
        {"latch", [&](const auto& name) { client.latch(name).cancel(); }},
        {"barrier", [&](const auto& name) { client.barrier(name, 1).arrive_and_wait(); }},
        {"barrier", [&](const auto& name) { client.barrier(name, 2).create(); }}};
    for (const auto& use : uses) {
        for (const std::string name : {"mutex", "semaphore", "latch", "barrier"}) {
            if (name != use.first) {
                SCOPED_TRACE(name + " used as " + use.first);
                EXPECT_TRUE(
                    mentions(message_of<Misconfigured>([&] { use.second(name); }), " " + name));
            }
        }
    }
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(permit.release());
    EXPECT_EQ(client.latch("latch").count(), 2);
    EXPECT_EQ(client.barrier("barrier").arrive_and_wait(), (Arrival{0, 0}));
    EXPECT_EQ(client.latch("mutex", 2).count(), 2);
}

/// Names that differ only in what a careless encoding would drop or interpret.
std::vector<std::string> odd_names() {
    // clang-format off
    return {"a", "A", "a ", " a", "a b", "a\n", "a\r\nb", "a\0"s, "a\0b"s, "a:b", "a/b", "%61",
            "*", "a*", "?", "[a]", "{a}", "{a", "a}", "}a", "{}", "}:a", "\"", "'", "\\", "%s{}",
            "주문/42", "\xc3\xa9", "e\xcc\x81", "\xff\xfe", "\x1b[2J", "0", "00", "-1", "ledger",
            std::string(limits::max_name_size, 'x'), std::string(limits::max_name_size - 1, 'x')};
    // clang-format on
}

TEST_P(Hold, TakesAnyBytesAsANameOfItsOwn) {
    const auto holder = redis.client();
    const auto rival = redis.client();
    std::vector<Lease> leases;
    for (const auto& name : odd_names()) {
        SCOPED_TRACE(quote(name));
        leases.push_back(lock_of(holder, lasting, name).try_acquire().value());
        EXPECT_FALSE(lock_of(rival, lasting, name).try_acquire());
    }
    for (auto& lease : leases) {
        EXPECT_TRUE(lease.release());
    }
}

TEST(Name, OfALatchOrAnIdCanBeAnyBytes) {
    const Deployment redis;
    const auto client = redis.client();
    const auto shards = client.latch("shards", 1000);
    for (const auto& name : odd_names()) {
        SCOPED_TRACE(quote(name));
        const auto latch = client.latch(name, 2);
        EXPECT_EQ(latch.name(), name);
        latch.count_down();
        EXPECT_EQ(latch.count(), 1);
        EXPECT_TRUE(shards.count_down_once(name));
        EXPECT_FALSE(shards.count_down_once(name));
    }
}

TEST(Name, OfABarrierOrAPartyCanBeAnyBytes) {
    const Deployment redis;
    const auto client = redis.client();
    const auto names = odd_names();
    const auto everyone = client.barrier("everyone", std::ssize(names));
    in_parallel(static_cast<int>(names.size()), [&](int index) {
        const auto& name = names.at(static_cast<std::size_t>(index));
        SCOPED_TRACE(quote(name));
        EXPECT_EQ(client.barrier(name, 1).arrive_and_wait(), (Arrival{0, 0}));
        const auto arrival = everyone.arrive_and_wait_for(patience, {.id = name});
        EXPECT_EQ(everyone.arrive_and_wait_for(patience, {.id = name, .generation = 0}),
                  arrival.value());
    });
}

TEST(Name, StaysTextInErrorMessages) {
    const Deployment redis;
    const auto client = redis.client();
    for (const auto& name : odd_names()) {
        for (const auto& message :
             {message_of<Misconfigured>([&] { client.latch(name).count_down(); }),
              message_of<Misuse>([&] { client.mutex(name).unlock(); })}) {
            EXPECT_TRUE(mentions(message, quote(name)));
            EXPECT_EQ(message, printable(message));
        }
    }
}

} // namespace
} // namespace latchkey::test
