#include "library/fixture.hpp"

#include <cstdlib>

namespace latchkey::test {
namespace {

TEST(Client, ConnectsOnFirstUseAndDisconnectsWithItsLastHandle) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    {
        const auto mutex = redis.client(proxy).mutex("orders");
        const auto latch = redis.client(proxy).latch("import", 1);
        const auto barrier = redis.client(proxy).barrier("step", 1);
        const auto semaphore = redis.client(proxy).semaphore("pool", 1);
        EXPECT_TRUE(throughout(a_while, [&] { return proxy.accepted_connections() == 0; }));
        EXPECT_TRUE(mutex.try_acquire());
        EXPECT_EQ(latch.count(), 1);
        EXPECT_EQ(barrier.arrive_and_wait().index, 0);
        EXPECT_TRUE(semaphore.try_acquire());
    }
    EXPECT_TRUE(eventually([&] { return proxy.open_connections() == 0; }));
}

TEST(Client, TakesItsUrlFromTheEnvironmentAndHasNoDefault) {
    const Deployment redis;
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment
    ::setenv("LATCHKEY_URL", redis.url().c_str(), 1);
    EXPECT_EQ(Client::from_environment().address(), redis.client().address());
    ::unsetenv("LATCHKEY_URL");
    // NOLINTEND(concurrency-mt-unsafe)
    EXPECT_TRUE(
        mentions(message_of<std::invalid_argument>([] { return Client::from_environment(); }),
                 "LATCHKEY_URL"));
    EXPECT_THROW(Client{ClientOptions{}}, std::invalid_argument);
    EXPECT_NO_THROW(Client{ClientOptions{.url = redis.url()}}.ping());
}

TEST(Client, SharesNothingWithAClientOfAnotherPrefix) {
    const Deployment redis;
    const auto lease = redis.client({.prefix = "billing"}).mutex("orders").acquire();
    EXPECT_FALSE(redis.client({.prefix = "billing"}).mutex("orders").try_acquire());
    EXPECT_TRUE(redis.client({.prefix = "shipping"}).mutex("orders").try_acquire());
    EXPECT_TRUE(redis.client().mutex("orders").try_acquire());
}

TEST(Client, FailsEvenAnUntimedWaitWithinSecondsIfItHasNeverConnected) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    proxy.swallow();
    const auto client = redis.client(proxy);
    const Stopwatch watch;
    auto latch = start_wait(client.latch("import", 1));
    auto barrier = start_arrival(client.barrier("step", 2));
    const auto message = message_of<Unavailable>([&] { return client.mutex("orders").acquire(); });
    EXPECT_THROW(latch.get(), Unavailable);
    EXPECT_THROW(barrier.get(), Unavailable);
    EXPECT_LT(watch.elapsed(), 5s);
    EXPECT_TRUE(mentions(message, "\"orders\""));
    EXPECT_TRUE(mentions(message, client.address()));
}

TEST(Client, WorksOnceTheServerIsUpAfterItsFirstCallFailed) {
    Deployment redis;
    redis.stop();
    const auto client = redis.client({.connect_timeout = 1s});
    EXPECT_THROW(client.latch("import", 2).count_down(), Unavailable);
    redis.start();
    EXPECT_EQ(client.latch("import", 2).count(), 2);
}

TEST(Client, GivesUpOnCallsThatAreNotWaitsAfterTheRequestTimeout) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto client = warm_client(redis, proxy, {.request_timeout = 1s});
    proxy.swallow();
    const Stopwatch watch;
    const std::vector<std::function<void()>> calls{
        [&] { client.ping(); }, [&] { return client.mutex("orders").is_locked(); },
        [&] { return client.semaphore("pool", 1).available(); },
        [&] { client.latch("import", 1).count_down(); },
        [&] { client.barrier("step", 2).create(); }};
    in_parallel(static_cast<int>(calls.size()), [&](int index) {
        EXPECT_THROW(calls.at(static_cast<std::size_t>(index))(), Unavailable);
        EXPECT_GE(watch.elapsed(), 1s);
    });
    EXPECT_LT(watch.elapsed(), 1s + promptly);
    proxy.heal();
}

TEST(Client, ReconnectsUnnoticedAfterACutOrARestart) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto mutex = redis.client(proxy).mutex("orders");
    EXPECT_TRUE(mutex.acquire().release());
    proxy.cut();
    EXPECT_TRUE(mutex.try_acquire().value().release());
    redis.stop();
    redis.start();
    EXPECT_TRUE(mutex.try_acquire_for(patience));
}

TEST(Client, BacksOffWhileTheServerIsAwayAndReturnsSoonAfterIt) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto client = warm_client(redis, proxy);
    proxy.refuse();
    auto waiter = start_acquire(client.semaphore("pool", 1), 1);
    EXPECT_FALSE(waiter.ends_within(3s));
    EXPECT_LT(proxy.accepted_connections(), 100 * redis.primaries());
    proxy.heal();
    EXPECT_TRUE(waiter.ends_within(promptly));
}

TEST(Client, DropsIdleConnectionsThatHaveDiedSilently) {
    Deployment redis;
    auto& proxy = redis.add_proxy();
    const auto client =
        warm_client(redis, proxy,
                    {.connect_timeout = 1s, .request_timeout = 1s, .health_check_interval = 200ms});
    // In a cluster it may still be meeting its shards.
    EXPECT_TRUE(eventually([&] {
        const auto healthy = proxy.accepted_connections();
        return throughout(1s, [&] { return proxy.accepted_connections() == healthy; });
    }));
    for (const auto link : {Link::wakeups, Link::commands}) {
        const auto before = proxy.accepted_connections();
        proxy.swallow(link);
        EXPECT_TRUE(eventually([&] {
            return proxy.open_connections(link) == 0 || proxy.accepted_connections() > before;
        }));
        proxy.heal();
        Lease lease = client.mutex("orders").acquire(); // an idle client would not reconnect
        EXPECT_TRUE(eventually([&] {
            const auto open = proxy.open_connections(link);
            return open > 0 && open <= redis.primaries();
        }));
        EXPECT_TRUE(lease.release());
    }
}

TEST_P(Hold, IsRenewedAndHandedOverAfterTheScriptsAreFlushed) {
    auto lease = new_contender(brief).acquire();
    auto waiter = enqueue(redis, lock);
    redis.command({"SCRIPT", "FLUSH"});
    EXPECT_FALSE(waiter.ends_within(3 * short_lease / 2));
    redis.command({"SCRIPT", "FLUSH"});
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(waiter.get().valid());
}

TEST(Client, KeepsItsCallsInOrderWhileScriptsAreFlushed) {
    const Deployment redis;
    const auto client = redis.client();
    const auto latch = client.latch("import", 1000);
    const Background<void> flusher{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            redis.command({"SCRIPT", "FLUSH"});
            std::this_thread::sleep_for(10ms);
        }
    }};
    in_parallel(4, [&](int thread) {
        for (int round = 0; round < 100; ++round) {
            ASSERT_TRUE(client.mutex(std::to_string(thread)).try_acquire());
            latch.count_down();
        }
    });
    EXPECT_EQ(latch.count(), 600);
}

TEST_P(Hold, IsRenewedAndReleasedOnAServerThatIsOutOfMemory) {
    auto lease = new_contender(brief).acquire();
    auto stopped = enqueue(redis, lock);
    redis.command({"CONFIG", "SET", "maxmemory", "1"});
    EXPECT_TRUE(throughout(3 * short_lease / 2, [&] { return lease.valid(); }));
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
    redis.command({"CONFIG", "SET", "maxmemory", "0"});
    EXPECT_TRUE(lock.try_acquire());
}

TEST(Client, CanStillCancelOnAServerThatIsOutOfMemory) {
    const Deployment redis;
    const auto client = redis.client();
    const auto latch = client.latch("import", 1);
    const auto barrier = client.barrier("step", 2);
    auto waiter = enqueue(redis, latch);
    auto party = enqueue(redis, barrier);
    redis.command({"CONFIG", "SET", "maxmemory", "1"});
    latch.cancel();
    barrier.cancel();
    EXPECT_THROW(waiter.get(), Broken);
    EXPECT_THROW(party.get(), Broken);
}

} // namespace
} // namespace latchkey::test
