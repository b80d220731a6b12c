#include "inspect/fixture.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace latchkey::test {
namespace {

using Describe = Inspection;

TEST_F(Describe, TellsAllOfALoneHolderAndLeavesItAsItIsStored) {
    const auto mutex = labelled("billing\tv2 결제").mutex("orders", lasting);
    const auto lease = mutex.acquire();
    const auto stored = redis.stored_bytes();
    const auto object = seen("orders");
    EXPECT_EQ(redis.stored_bytes(), stored);
    EXPECT_EQ(object.kind, ObjectKind::mutex);
    EXPECT_EQ(object.state, ObjectState::held);
    ASSERT_EQ(object.holders.size(), 1);
    const Participant& holder = object.holders[0];
    EXPECT_EQ(holder.pid, getpid());
    EXPECT_EQ(holder.label, "billing\\tv2 결제");
    EXPECT_EQ(holder.token, lease.token());
    EXPECT_LT(holder.age.value(), 1min);
    EXPECT_GT(holder.lease_left, long_lease - 1min);
    EXPECT_LE(holder.lease_left, long_lease);

    EXPECT_EQ(mutex.holders().at(0).label, holder.label);
    EXPECT_EQ(mutex.holders().at(0).host, holder.host);
    EXPECT_EQ(holder.host.find("billing"), std::string::npos);
    EXPECT_FALSE(other.describe("nothing"));
    EXPECT_FAILS(labelled(std::string(limits::max_label_size + 1, 'x')), std::invalid_argument);
}

TEST_F(Describe, ListsReadersAndThenWaitersInOrder) {
    const auto reader = client.shared_mutex("orders", lasting).acquire_shared();
    const auto first = start(labelled("first").mutex("orders", in_order));
    ASSERT_TRUE(comes_to_have_waiters("orders", 1));
    const auto second = start(labelled("second").mutex("orders", in_order));
    ASSERT_TRUE(comes_to_have_waiters("orders", 2));

    const auto object = seen("orders");
    EXPECT_EQ(object.kind, ObjectKind::shared_mutex);
    EXPECT_TRUE(object.holders.at(0).shared);
    EXPECT_EQ(object.waiters.at(0).label, "first");
    EXPECT_EQ(object.waiters.at(1).label, "second");
    EXPECT_EQ(object.waiters.at(1).token, 0);
    EXPECT_EQ(seen("orders", Detail::summary).waiters.size(), 1);
}

TEST_F(Describe, HidesAHolderThatHasExpiredThoughNobodyHasSweptIt) {
    const auto lease = client.semaphore("pool", 5, lasting).acquire(2);
    auto process =
        process_with([](const Client& own) { return own.semaphore("pool", 5, brief).acquire(3); });
    ASSERT_TRUE(eventually([&] { return seen("pool").reached == 5; }));
    process.reset();
    ASSERT_TRUE(eventually([&] { return seen("pool").holder_count == 1; }));
    EXPECT_EQ(seen("pool").reached, 2);
    EXPECT_EQ(seen("pool").total, 5);
    EXPECT_EQ(seen("pool").holders.at(0).permits, 2);
}

TEST_F(Describe, TellsALeadersValueAndThatItWasDeposed) {
    const auto term = client.election("primary", lasting).campaign("web-3:80\n");
    EXPECT_EQ(seen("primary").kind, ObjectKind::election);
    EXPECT_EQ(seen("primary").holders.at(0).id, "web-3:80\n");
    EXPECT_FALSE(seen("primary").holders.at(0).revoked);

    // Until its stop callback returns, it does not acknowledge.
    std::atomic<bool> looked = false;
    const std::stop_callback slow{term.stop_token(), [&] { looked.wait(false); }};
    EXPECT_TRUE(other.force_unlock("primary"));
    const auto holders = seen("primary").holders;
    looked = true;
    looked.notify_all();
    EXPECT_TRUE(holders.at(0).revoked);
}

TEST_F(Describe, TellsWhichIdsHaveCountedDownSinceALatchWasLastArmed) {
    const auto latch = labelled("reader").latch("import");
    const auto waiter = start_wait(latch);
    ASSERT_TRUE(comes_to_have_waiters("import", 1));
    EXPECT_EQ(seen("import").state, ObjectState::awaited);
    EXPECT_EQ(seen("import").waiters.at(0).label, "reader");

    latch.try_set_count(1);
    latch.count_down_once("old");
    EXPECT_EQ(seen("import").state, ObjectState::done);
    latch.try_set_count(4);
    latch.count_down_once("shard 2\n");
    latch.count_down_once("가");
    latch.count_down();
    const auto object = seen("import");
    EXPECT_EQ(object.ids, (std::vector<std::string>{"shard 2\n", "가"}));
    EXPECT_EQ(object.reached, 3);
    EXPECT_EQ(object.total, 4);
    latch.cancel();
    EXPECT_TRUE(mentions(seen("import").cause, "cancelled (pid " + std::to_string(getpid())));
}

TEST_F(Describe, TellsWhoHasArrivedAtABarrierInEitherStoredForm) {
    client.barrier("step", 3).create();
    const auto plain = start_arrival(labelled("plain").barrier("step", 3));
    ASSERT_TRUE(comes_to_have_waiters("step", 1));
    EXPECT_EQ(seen("step").waiters.at(0).label, "plain");
    const auto named = start_arrival(client.barrier("step", 3), {.id = "shard-2"});
    ASSERT_TRUE(comes_to_have_waiters("step", 2));
    const auto object = seen("step");
    EXPECT_EQ(object.state, ObjectState::counting);
    EXPECT_EQ(object.reached, 2);
    EXPECT_EQ(object.total, 3);
    EXPECT_EQ(object.waiters.at(1).id, "shard-2");

    other.barrier("step").arrive_and_wait();
    EXPECT_EQ(seen("step").generation, 1);
    EXPECT_EQ(seen("step").reached, 0);
}

TEST_F(Describe, FindsABarrierBrokenByItsOnlyPartysDeath) {
    auto party = process_with([](const Client& own) {
        own.barrier("step", 2, {.lease = short_lease}).arrive_and_wait();
        return Lease{};
    });
    party.reset();
    ASSERT_TRUE(eventually([&] { return seen("step").state == ObjectState::broken; }));
    EXPECT_TRUE(seen("step").cause.starts_with("died"));
    EXPECT_TRUE(seen("step").waiters.empty());
}

TEST_F(Describe, FindsALargeBarrierBrokenWhenAllItsPartiesHaveDied) {
    constexpr int arrivals = 70;
    auto parties = process_with([](const Client& own) {
        const auto barrier = own.barrier("step", 100, {.lease = 2 * short_lease});
        for (int party = 0; party < arrivals; ++party) {
            barrier.async_arrive_and_wait().start([](const auto&) {});
        }
        static_cast<void>(barrier.arrive_and_wait());
        return Lease{};
    });
    ASSERT_TRUE(comes_to_have_waiters("step", arrivals + 1));
    parties.reset();
    EXPECT_TRUE(eventually([&] { return seen("step").state == ObjectState::broken; }));
}

TEST_F(Describe, TellsWhichOfAPhasersPartiesHaveArrived) {
    const auto early = labelled("early").phaser("rounds").join();
    const auto late = client.phaser("rounds").join();
    early.arrive();
    const auto object = seen("rounds");
    EXPECT_EQ(object.reached, 1);
    EXPECT_EQ(object.total, 2);
    EXPECT_EQ(object.holders.at(0).label, "early");
    EXPECT_TRUE(object.holders.at(0).arrived);
    EXPECT_FALSE(object.holders.at(1).arrived);
    late.arrive();
    EXPECT_EQ(seen("rounds").generation, 1);
}

TEST_F(Describe, TellsWhoRunsAOnceAndWhenItSucceeded) {
    labelled("migrator").call_once("migrate", [&] {
        EXPECT_EQ(seen("migrate").state, ObjectState::running);
        EXPECT_EQ(seen("migrate").holders.at(0).label, "migrator");
    });
    EXPECT_EQ(seen("migrate").state, ObjectState::done);
    EXPECT_GT(seen("migrate").done_at.value(), seen("migrate").seen_at - 1min);
}

TEST_F(Describe, TellsAJobsLastAndNextRun) {
    Scheduler jobs{labelled("replica"), {.on_event = [](const JobEvent&) {}}};
    jobs.add("sync", FixedRate{1h}, [] { throw Error{"no rows"}; });
    ASSERT_TRUE(eventually([&] { return seen("sync").job.value().last_run.has_value(); }));
    const JobInfo job = seen("sync").job.value();
    EXPECT_EQ(job.status.schedule, "rate 1h");
    EXPECT_EQ(job.last_run->outcome, JobOutcome::failed);
    EXPECT_EQ(job.last_run->error, "no rows");
    EXPECT_EQ(job.last_run->host.find("replica"), std::string::npos);
    EXPECT_EQ(job.status.next_tick, job.last_run->tick + 1h);
    jobs.pause("sync");
    EXPECT_EQ(seen("sync").state, ObjectState::paused);
}

TEST_F(Describe, ReadsALongQueueInPagesAndInOrderAlsoWhileItMoves) {
    constexpr std::int64_t waiters = 700;
    const auto pool = client.semaphore("pool", 2 * waiters, in_order);
    auto all = pool.acquire(2 * waiters);
    Crowd crowd;
    for (std::int64_t place = 1; place <= waiters; ++place) {
        crowd.add(pool.async_acquire(waiters + place));
    }
    ASSERT_TRUE(comes_to_have_waiters("pool", waiters));

    Proxy& proxy = redis.add_proxy();
    auto object = redis.client(proxy).describe("pool");
    EXPECT_GE(proxy.script_requests(), 3);
    EXPECT_EQ(object.value().waiters.size(), waiters);
    all.release();
    // Each hand-over queues behind these reads, so only a stretch of them is held to a deadline.
    for (std::int64_t goal = waiters; object; goal += 50) {
        ASSERT_TRUE(eventually([&] {
            EXPECT_EQ(std::ranges::adjacent_find(object->waiters, std::greater_equal{},
                                                 &Participant::permits),
                      object->waiters.end());
            object = other.describe("pool");
            return !object || (!object->waiters.empty() && object->waiters.front().permits >= goal);
        }));
    }
}

TEST_F(Describe, ReadsManyIdsInPages) {
    const auto latch = client.latch("import", 1000);
    in_parallel(6, [&](int thread) {
        for (int id = 0; id < 100; ++id) {
            latch.count_down_once(std::to_string(1000 + (thread * 100) + id));
        }
    });
    const auto ids = seen("import").ids;
    ASSERT_EQ(ids.size(), 600);
    EXPECT_EQ(ids.front(), "1000");
    EXPECT_EQ(ids.back(), "1599");
    EXPECT_TRUE(seen("import", Detail::summary).ids.empty());
}

TEST_F(Describe, IsStoppedWhileTheServerIsSilent) {
    Proxy& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy, {.request_timeout = long_lease});
    proxy.swallow();
    Background<bool> call{[&](const std::stop_token& stop) {
        return remote.describe("orders", Detail::full, stop).has_value();
    }};
    ASSERT_TRUE(eventually([&] { return proxy.discarded_bytes() > 0; }));
    call.stop();
    EXPECT_THROW(call.get(), Stopped);
    proxy.heal();
}

} // namespace
} // namespace latchkey::test
