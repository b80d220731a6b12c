// Real processes that are killed, frozen, or wrong about the time.

#include "library/fixture.hpp"
#include "library/worker.hpp"
#include "testing/temporary_directory.hpp"

#include <csignal>
#include <fstream>
#include <list>
#include <tuple>

namespace latchkey::test {
namespace {

/// Gives an order that makes the worker wait, and returns once the server has the waiter.
void enqueue(const Deployment& redis, const Worker& worker, const std::string& order) {
    std::ignore = redis.once_queued([&] {
        worker.tell(order);
        return true;
    });
}

TEST_P(Hold, LosesNoUpdateAmongEightProcessesOfEightThreads) {
    const testing::TemporaryDirectory directory;
    const auto path = directory.path() + "/counter";
    std::list<Worker> workers;
    for (int process = 0; process < 8; ++process) {
        workers.emplace_back(redis.url(), long_lease);
    }
    for (const auto& worker : workers) {
        worker.tell("increment " + GetParam() + " 8 50 " + path);
    }
    for (auto& worker : workers) {
        EXPECT_EQ(worker.answer(), "done");
        worker.close_input();
        EXPECT_EQ(worker.wait(), 0);
    }
    int count = 0;
    std::ifstream{path}.read(reinterpret_cast<char*>(&count), sizeof count);
    EXPECT_EQ(count, 8 * 8 * 50);
}

TEST_P(Hold, PassesToAWaiterWithAHigherTokenWhenItsHolderIsKilled) {
    Worker holder{redis.url(), short_lease};
    const auto token = std::stoull(holder.ask("acquire " + GetParam()));
    EXPECT_EQ(lock.holders().at(0).pid, holder.pid());
    auto waiter = enqueue(redis, lock);
    holder.signal(SIGKILL);
    EXPECT_TRUE(waiter.ends_within(short_lease + promptly));
    EXPECT_GT(waiter.get().token(), token);
}

TEST_P(Hold, NeverBecomesValidAgainInAProcessThatWasFrozen) {
    Worker frozen{redis.url(), short_lease};
    frozen.ask("acquire " + GetParam());
    frozen.signal(SIGSTOP);
    EXPECT_TRUE(lock.acquire().release());
    frozen.tell("valid");
    frozen.signal(SIGCONT);
    EXPECT_EQ(frozen.answer(), "no");
    EXPECT_TRUE(eventually([&] { return frozen.ask("told_of_loss") == "yes"; }));
    EXPECT_TRUE(
        throughout(short_lease, [&] { return frozen.ask("valid") == "no" && lock.is_free(); }));
    EXPECT_EQ(frozen.ask("release"), "no");
}

TEST_P(Hold, IsNotReturnedToAWaiterThatWasFrozenWhileItsGrantRanOut) {
    auto lease = lock.acquire();
    Worker frozen{redis.url(), short_lease};
    enqueue(redis, frozen, "acquire " + GetParam());
    ASSERT_TRUE(eventually([&] { return redis.listening_clients() == 2; }));
    frozen.signal(SIGSTOP);
    lease.release();
    lease = lock.acquire();
    frozen.signal(SIGCONT);
    EXPECT_EQ(frozen.read_line(a_recheck), std::nullopt);
    lease.release();
    EXPECT_GT(std::stoull(frozen.answer()), lease.token());
}

TEST_P(Hold, PassesOverAWaiterThatWasKilled) {
    auto lease = lock.acquire();
    Worker killed{redis.url(), long_lease};
    enqueue(redis, killed, "acquire " + GetParam());
    auto living = enqueue(redis, new_contender());
    ASSERT_TRUE(eventually([&] { return redis.listening_clients() == 3; }));
    killed.signal(SIGKILL);
    ASSERT_TRUE(eventually([&] { return redis.listening_clients() == 2; }));
    lease.release();
    EXPECT_TRUE(living.get().valid());
}

TEST_P(Hold, WaitsOutTheLeaseOfAFairWaiterThatWasKilled) {
    auto lease = lock.acquire();
    Worker killed{redis.url(), 3 * short_lease};
    enqueue(redis, killed, "acquire_fairly " + GetParam());
    auto living = enqueue(redis, new_contender());
    killed.signal(SIGKILL);
    killed.wait();
    lease.release();
    EXPECT_FALSE(living.ends_within(a_while));
    EXPECT_TRUE(living.get().valid());
}

TEST_P(Hold, IsReleasedWhenItsProgramReturnsFromMain) {
    Worker holder{redis.url(), long_lease};
    holder.ask("acquire " + GetParam());
    holder.close_input();
    EXPECT_EQ(holder.wait(), 0);
    EXPECT_TRUE(lock.try_acquire_for(patience));
}

TEST_P(Hold, IsReleasedWhenItsProgramExitsAtOnceAndHasToReconnectFirst) {
    auto& proxy = redis.add_proxy();
    Worker holder{redis.url(proxy), long_lease};
    holder.ask("acquire " + GetParam());
    proxy.delay_replies(100ms);
    proxy.cut();
    holder.tell("drop_and_exit");
    EXPECT_EQ(holder.wait(), 0);
    EXPECT_TRUE(lock.try_acquire_for(patience));
}

TEST_P(Hold, IsReleasedFromStaticStorageWhenItsProgramExitsWithTheClientAlive) {
    auto& proxy = redis.add_proxy();
    Worker holder{redis.url(proxy), long_lease};
    holder.ask("acquire " + GetParam());
    holder.ask("move_to_static_storage");
    proxy.delay_replies(100ms);
    proxy.cut();
    holder.tell("drop_and_exit");
    EXPECT_EQ(holder.wait(), 0);
    EXPECT_TRUE(lock.try_acquire_for(patience));
}

TEST_P(Hold, DoesNotKeepItsProgramFromExitingWithTheServerDown) {
    Worker holder{redis.url(), long_lease};
    holder.ask("acquire " + GetParam());
    redis.stop();
    holder.close_input();
    EXPECT_EQ(holder.wait(), 0);
}

TEST_P(Hold, IgnoresWallClocksThatAreAnHourOff) {
    Worker fast{redis.url(), short_lease, +1h};
    Worker slow{redis.url(), short_lease, -1h};
    const auto first = std::stoull(slow.ask("acquire " + GetParam()));
    EXPECT_EQ(fast.ask("acquire_within_lease " + GetParam()), "no");
    EXPECT_EQ(slow.ask("release"), "yes");

    const auto second = std::stoull(fast.ask("acquire " + GetParam()));
    EXPECT_LT(abs(std::chrono::system_clock::now() - lock.holders().at(0).since), patience);
    EXPECT_EQ(slow.ask("acquire_within_lease " + GetParam()), "no");
    EXPECT_EQ(fast.ask("valid"), "yes");
    fast.signal(SIGKILL);
    EXPECT_GT(second, first);
    EXPECT_GT(std::stoull(slow.ask("acquire " + GetParam())), second);
}

TEST_P(Hold, IsRenewedAndLearnsOfItsLossThoughItsWallClockIsSetBack) {
    Worker holder{redis.url(), short_lease, stepping_clock};
    holder.ask("acquire " + GetParam());
    EXPECT_FALSE(lock.try_acquire_for(3 * short_lease / 2));
    redis.stop();
    EXPECT_TRUE(eventually([&] { return holder.ask("told_of_loss") == "yes"; }));
}

TEST(Retry, PausesNoLongerForAWallClockThatIsSetBack) {
    const Deployment redis;
    EXPECT_EQ(Worker(redis.url(), long_lease, stepping_clock).ask("retry"), "3");
}

TEST(Semaphore, GetsBackThePermitOfAKilledHolderWhileAnotherLives) {
    const Deployment redis;
    Worker killed{redis.url(), short_lease};
    Worker living{redis.url(), short_lease};
    killed.ask("take_permit 2");
    living.ask("take_permit 2");
    const auto pool = redis.client().semaphore("pool", 2);
    EXPECT_EQ(pool.available(), 0);
    killed.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return pool.available() == 1; }, short_lease + promptly));
    EXPECT_EQ(pool.holders().at(0).pid, living.pid());
    EXPECT_TRUE(pool.try_acquire());
    EXPECT_EQ(living.ask("release"), "yes");
}

TEST(Latch, OpensAcrossProcessesWhoseWallClocksAreAnHourOff) {
    const Deployment redis;
    Worker fast{redis.url(), long_lease, +1h};
    Worker slow{redis.url(), long_lease, -1h};
    EXPECT_EQ(slow.ask("count_down 2"), "done");
    fast.tell("wait");
    EXPECT_EQ(fast.read_line(a_while), std::nullopt);
    EXPECT_EQ(slow.ask("count_down 2"), "done");
    EXPECT_EQ(fast.answer(), "yes");
    EXPECT_EQ(fast.ask("wait"), "yes");
    EXPECT_EQ(slow.ask("wait"), "yes");
}

TEST(Latch, OpensForTheOthersWhenAWaiterIsKilled) {
    const Deployment redis;
    const auto latch = redis.client().latch("import", 1);
    latch.create();
    Worker killed{redis.url(), long_lease};
    enqueue(redis, killed, "wait");
    auto living = enqueue(redis, latch);
    killed.signal(SIGKILL);
    killed.wait();
    latch.count_down();
    EXPECT_NO_THROW(living.get());
}

TEST(Barrier, PassesAcrossProcessesWhoseWallClocksAreAnHourOff) {
    const Deployment redis;
    Worker fast{redis.url(), short_lease, +1h};
    Worker slow{redis.url(), short_lease, -1h};
    enqueue(redis, slow, "arrive 3");
    enqueue(redis, fast, "arrive 3");
    EXPECT_EQ(slow.read_line(3 * short_lease / 2), std::nullopt);
    EXPECT_EQ(redis.client().barrier("step").arrive_and_wait_for(patience), (Arrival{0, 0}));
    EXPECT_EQ(fast.answer(), "0 1");
    EXPECT_EQ(slow.answer(), "0 2");
}

/// A barrier of three at which one party has arrived and was then killed.
Barrier barrier_with_a_killed_party(const Deployment& redis, OnLeave on_leave,
                                    std::chrono::milliseconds lease = short_lease) {
    auto barrier = redis.client().barrier("step", 3, {.on_leave = on_leave});
    barrier.create();
    Worker killed{redis.url(), lease};
    enqueue(redis, killed, "arrive 3 worker");
    return barrier;
}

TEST(Barrier, BreaksForAllWhenOnePartyDies) {
    const Deployment redis;
    const auto barrier = barrier_with_a_killed_party(redis, OnLeave::break_all);
    auto living = start_arrival(barrier);
    EXPECT_TRUE(living.ends_within(short_lease + promptly));
    EXPECT_FAILS(living.get(), Broken);
    EXPECT_FAILS(barrier.arrive_and_wait_for(patience), Broken);
}

TEST(Barrier, UncountsADeadPartyThatWithdraws) {
    const Deployment redis;
    const auto barrier = barrier_with_a_killed_party(redis, OnLeave::withdraw);
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
    auto first = enqueue(redis, barrier);
    auto second = enqueue(redis, barrier);
    EXPECT_EQ(barrier.arrive_and_wait_for(patience), (Arrival{0, 0}));
}

TEST(Barrier, StillCountsADeadPartyThatIsKept) {
    const Deployment redis;
    const auto barrier = barrier_with_a_killed_party(redis, OnLeave::keep);
    auto second = start_arrival(barrier);
    EXPECT_FALSE(second.ends_within(2 * short_lease));
    EXPECT_EQ(barrier.arrive_and_wait_for(patience), (Arrival{0, 0}));
    EXPECT_EQ(second.get(), (Arrival{0, 1}));
}

TEST(Barrier, LetsAKilledPartyComeBackUnderItsId) {
    const Deployment redis;
    const auto barrier = barrier_with_a_killed_party(redis, OnLeave::break_all, long_lease);
    auto other = enqueue(redis, barrier);
    auto restarted = start_arrival(barrier, {.id = "worker", .generation = 0});
    EXPECT_FALSE(restarted.ends_within(a_while));
    EXPECT_EQ(barrier.arrive_and_wait_for(patience), (Arrival{0, 0}));
    EXPECT_EQ(restarted.get().generation, 0);
    EXPECT_EQ(other.get().generation, 0);
}

TEST(Barrier, BreaksWhenThePartyThatRunsTheActionDies) {
    const Deployment redis;
    auto first = enqueue(redis, redis.client().barrier("step", 2));
    Worker last{redis.url(), short_lease};
    ASSERT_EQ(last.ask("arrive_and_hang_in_action 2"), "acting");
    last.signal(SIGKILL);
    EXPECT_FAILS(first.get(), Broken);
}

TEST(Semaphore, IsNotKeptFromATryByALargeWaiterThatWasKilled) {
    const Deployment redis;
    const auto pool = redis.client().semaphore("orders", 3, {.lease = long_lease});
    const auto held = pool.acquire(2);
    Worker killed{redis.url(), long_lease};
    enqueue(redis, killed, "acquire Semaphore");
    killed.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return pool.try_acquire().has_value(); }, promptly));
}

} // namespace
} // namespace latchkey::test
