#include "async/fixture.hpp"

#include <thread>

namespace latchkey::test {
namespace {

using AsyncFamily = WithClient;

TEST_F(AsyncFamily, ReadersEnterTogetherOnceTheWriterBeforeThemIsStopped) {
    const auto table = client.shared_mutex("table", lasting);
    const Lease first = Started{table.async_acquire_shared()}.get();
    Started writer{other.shared_mutex("table", lasting).async_acquire()};
    ASSERT_TRUE(eventually([&] { return !table.try_acquire_shared(); }));
    Started second{table.async_acquire_shared()};
    EXPECT_FALSE(Started{table.async_try_acquire_shared_for(a_moment)}.get());
    writer.stop();
    EXPECT_FAILS(writer.get(), Stopped);
    EXPECT_TRUE(second.get().valid());
    EXPECT_TRUE(first.valid());
}

TEST_F(AsyncFamily, AStoppedMultiLockGivesBackTheNamesThatItHadTaken) {
    const Lease last = other.mutex("b", lasting).acquire();
    Started both{client.multi_lock({"a", "b"}, lasting).async_acquire()};
    ASSERT_TRUE(eventually([&] { return other.mutex("a").is_locked(); }));
    both.stop();
    EXPECT_FAILS(both.get(), Stopped);
    EXPECT_TRUE(other.mutex("a").try_acquire_for(patience));
}

TEST_F(AsyncFamily, ACandidateIsElectedAndAWatcherToldWhenTheLeaderResigns) {
    const auto election = client.election("primary", lasting);
    Leadership first = Started{other.election("primary", lasting).async_campaign("east")}.get();
    Started candidate{election.async_campaign("west")};
    Started change{election.async_await_change(first.term())};
    Started stopped{election.async_await_change(first.term())};
    EXPECT_FALSE(Started{election.async_try_campaign_for(0s, "north")}.get());
    EXPECT_EQ(Started{election.async_await_change_for(a_moment, first.term())}.get().value().value,
              "east");
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);

    first.resign();
    const Leadership second = candidate.get();
    EXPECT_EQ(change.get().value().term, second.term());
}

TEST_F(AsyncFamily, APhaseCompletesForPartiesAndOnlookersDespiteATimeoutAndAStop) {
    const auto phaser = client.phaser("rounds");
    const Registration early = Started{phaser.async_join()}.get();
    const auto late = Started{other.phaser("rounds").async_join_for(patience)}.get();
    Started onlooker{phaser.async_wait(0)};
    EXPECT_FALSE(Started{phaser.async_wait_for(0s, 0)}.get());
    EXPECT_FALSE(Started{early.async_arrive_and_wait_for(a_moment)}.get());
    EXPECT_FALSE(Started{early.async_wait_for(0s)}.get());
    Started stopped{early.async_wait()};
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);

    Started waiting{early.async_wait()};
    EXPECT_EQ(Started{late.value().async_arrive_and_wait()}.get(), Phase{.number = 1});
    EXPECT_EQ(waiting.get(), Phase{.number = 1});
    EXPECT_EQ(onlooker.get(), Phase{.number = 1});
}

TEST_F(AsyncFamily, ARegistrationThatIsLeftUnreadOrDestroyedWhileItWaitsIsDropped) {
    const auto phaser = client.phaser("rounds");
    const Registration staying = other.phaser("rounds").join();
    phaser.async_join().start(
        [](const Result<Registration>& unread) { EXPECT_FALSE(unread.error()); });
    Registration leaving = Started{phaser.async_join()}.get();
    Started orphan{leaving.async_arrive_and_wait()};
    leaving = {};
    EXPECT_FAILS(orphan.get(), Stopped);
    EXPECT_TRUE(eventually([&] { return phaser.status().registered == 1; }));
}

TEST_F(AsyncFamily, ARedissonLatchWaitEndsByTimeoutByStopOrAtZero) {
    const auto latch = client.redisson().latch("import");
    latch.try_set_count(1);
    Started patient{latch.async_wait()};
    Started stopped{latch.async_wait()};
    EXPECT_FALSE(Started{latch.async_wait_for(a_moment)}.get());
    stopped.stop();
    EXPECT_THROW(stopped.get(), Stopped);
    EXPECT_FALSE(patient.ends_within(0s));
    other.redisson().latch("import").count_down();
    EXPECT_NO_THROW(patient.get());
}

TEST_F(AsyncFamily, ARedissonSemaphoreLosesNoPermitToStopsThatRaceItsGrants) {
    constexpr int permits = 100;
    const auto pool = client.redisson().semaphore("pool");
    pool.try_set_permits(permits);
    int taken = 0;
    for (int round = 0; round < permits; ++round) {
        Started taking{pool.async_acquire()};
        std::this_thread::sleep_for(std::chrono::microseconds{round * 37 % 600});
        taking.stop();
        try {
            taking.get();
            ++taken;
        } catch (const Stopped&) { // NOLINT(bugprone-empty-catch)
        }
    }
    EXPECT_TRUE(eventually([&] { return pool.available() == permits - taken; }));
    EXPECT_FALSE(Started{pool.async_try_acquire_for(0s, permits - taken + 1)}.get());
}

} // namespace
} // namespace latchkey::test
