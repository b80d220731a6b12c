#include "async/fixture.hpp"

#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

namespace latchkey::test {
namespace {

using AsyncGathering = WithClient;

TEST_F(AsyncGathering, ALatchWaitEndsByTimeoutByStopOrAtZero) {
    const auto latch = client.latch("import", 1);
    Started patient{latch.async_wait()};
    Started stopped{latch.async_wait()};
    EXPECT_FALSE(Started{latch.async_wait_for(a_moment)}.get());
    stopped.stop();
    EXPECT_THROW(stopped.get(), Stopped);
    EXPECT_FALSE(patient.ends_within(0s));

    other.latch("import").count_down();
    EXPECT_NO_THROW(patient.get());
    EXPECT_TRUE(Started{latch.async_wait_for(patience)}.get());
}

TEST_F(AsyncGathering, ABarrierPassesWithBlockingAndAsynchronousParties) {
    const auto barrier = client.barrier("step", 3);
    Started first{barrier.async_arrive_and_wait()};
    Started second{barrier.async_arrive_and_wait_for(patience, {.id = "second"})};
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 2; }));
    EXPECT_EQ(other.barrier("step").arrive_and_wait().index, 0);
    EXPECT_EQ(first.get().index, 2);
    EXPECT_EQ(second.get().value().index, 1);
}

TEST_F(AsyncGathering, AStoppedPartyBreaksTheBarrier) {
    Started patient{other.barrier("step", 3).async_arrive_and_wait()};
    Started stopped{client.barrier("step", 3).async_arrive_and_wait()};
    ASSERT_TRUE(eventually([&] { return client.barrier("step").waiting() == 2; }));
    stopped.stop();
    EXPECT_FAILS(stopped.get(), Stopped);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return patient.get(); }), "was stopped"));
}

TEST_F(AsyncGathering, AnActionRunsBeforeAnyoneIsReleasedAndDelaysNoOtherResult) {
    Started first{other.barrier("step", 2).async_arrive_and_wait()};
    ASSERT_TRUE(eventually([&] { return client.barrier("step").waiting() == 1; }));
    std::atomic<int> runs = 0;
    const auto action = [&](const Lease& lease) {
        EXPECT_TRUE(Started{client.mutex("orders").async_acquire()}.get().valid());
        EXPECT_FALSE(first.ends_within(a_moment));
        EXPECT_TRUE(lease.valid());
        ++runs;
    };
    Started last{client.barrier("step", 2, {.action = action}).async_arrive_and_wait()};
    EXPECT_EQ(last.get().index, 0);
    EXPECT_EQ(first.get().index, 1);
    EXPECT_EQ(runs, 1);
}

TEST_F(AsyncGathering, AnActionThatThrowsFailsItsPartyAndBreaksTheOthers) {
    const auto barrier = client.barrier("step", 2, {.action = [] { throw std::range_error{"x"}; }});
    Started first{barrier.async_arrive_and_wait()};
    Started last{barrier.async_arrive_and_wait()};
    EXPECT_FAILS(last.get(), std::range_error);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return first.get(); }), "action failed"));
}

TEST_F(AsyncGathering, AnActionThatHasRunCountsEvenIfItsPartyWasStoppedMeanwhile) {
    const std::stop_source stop;
    const auto barrier = client.barrier("step", 2, {.action = [stop] { stop.request_stop(); }});
    Started first{barrier.async_arrive_and_wait()};
    barrier.async_arrive_and_wait().start([](const Result<Arrival>&) {}, stop.get_token());
    EXPECT_EQ(first.get().index, 1);
    EXPECT_TRUE(stop.stop_requested());
}

TEST_F(AsyncGathering, ManyActionsAtOnceShareFourThreads) {
    constexpr int barriers = 100;
    std::atomic<int> running = 0;
    std::atomic<bool> go = false;
    const auto action = [&] {
        ++running;
        EXPECT_TRUE(eventually([&] { return go.load(); }));
    };
    std::vector<Started<Arrival>> parties;
    parties.reserve(barriers);
    for (int each = 0; each < barriers; ++each) {
        parties.emplace_back(
            client.barrier(std::to_string(each), 1, {.action = action}).async_arrive_and_wait());
    }
    EXPECT_TRUE(eventually([&] { return running >= 4; }));
    EXPECT_TRUE(throughout(a_moment, [&] { return running == 4; }));
    go = true;
    for (auto& party : parties) {
        EXPECT_EQ(party.get().generation, 0);
    }
    EXPECT_EQ(running, barriers);
}

} // namespace
} // namespace latchkey::test
