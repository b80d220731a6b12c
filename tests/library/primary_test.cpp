// What a client concludes from a primary's vitals over time, which needs no server.

#include "redis/primary.hpp"

#include <gtest/gtest.h>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

class ObservedPrimary : public ::testing::Test {
protected:
    void observe(const std::string& info, Span after = {}) {
        primary.observe(
            read_vitals("run_id:a\r\nuptime_in_seconds:1\r\nconnected_slaves:0\r\n" + info),
            start + after);
    }

    Instant start = Clock::now();
    std::string near_replica = "slave0:ip=10.0.0.2,state=online,offset=9,lag=1\r\n";
    Settings settings;
    Primary primary{settings};
};

TEST_F(ObservedPrimary, CountsItsAgeFromWhenItWasLastSeenLoading) {
    observe("redis_mode:standalone\r\n");
    EXPECT_EQ(primary.grants_from(15s), start + 2s);
    primary.observe_loading(start + 1min);
    EXPECT_EQ(primary.grants_from(15s), start + 1min + 2s);
}

TEST_F(ObservedPrimary, OfAClusterCountsItsAgeFromWhenItBeginsToServe) {
    observe("redis_mode:cluster\r\n");
    EXPECT_EQ(primary.grants_from(15s), start + 4s);
}

TEST_F(ObservedPrimary, MissesAReplicaThatIsSilentUntilItIsHeardAgain) {
    observe(near_replica + "slave1:state=online,lag=3\r\n");
    EXPECT_TRUE(primary.misses_a_replica());
    observe(near_replica + "slave1:state=online,lag=0\r\n");
    EXPECT_FALSE(primary.misses_a_replica());
}

TEST_F(ObservedPrimary, MissesAReplicaThatIsGoneUntilItIsWrittenOff) {
    observe(near_replica + "slave1:state=online,lag=0\r\n");
    observe(near_replica);
    primary.write_off_stale_replicas(start + 9min);
    observe(near_replica, 1h);
    EXPECT_TRUE(primary.misses_a_replica());
    primary.write_off_stale_replicas(start + 1h);
    observe(near_replica, 1h);
    EXPECT_FALSE(primary.misses_a_replica());
}

/// A primary at offset 9, and its replicas at these.
std::string with_offsets(std::initializer_list<int> offsets) {
    std::string info = "master_repl_offset:9\r\n";
    for (const int offset : offsets) {
        info += "slave0:state=online,offset=" + std::to_string(offset) + ",lag=0\r\n";
    }
    return info;
}

TEST_F(ObservedPrimary, WaitsForEveryReplicaButOneThatIsLoading) {
    observe(with_offsets({9, 0}));
    EXPECT_EQ(primary.confirmations(), 1);
    EXPECT_TRUE(primary.misses_a_replica());
    observe(with_offsets({9, 9}));
    EXPECT_EQ(primary.confirmations(), 2);
    EXPECT_FALSE(primary.misses_a_replica());
}

TEST_F(ObservedPrimary, MissesAReplicaThatHasYetToRejoinItAfterARestart) {
    observe(with_offsets({9, 9}));
    observe("run_id:restarted\r\n" + with_offsets({9}));
    EXPECT_TRUE(primary.misses_a_replica());
    observe("run_id:restarted\r\n" + with_offsets({9, 9}));
    EXPECT_FALSE(primary.misses_a_replica());
}

TEST_F(ObservedPrimary, LeavesOutOnlyAReplicaThatStaysBehindAndOnlyMeanwhile) {
    observe(with_offsets({9, 9, 9, 1}));
    primary.observe_wait(3, start);
    primary.observe_wait(4, start + 1s);
    primary.observe_wait(3, start + 2s);
    EXPECT_FALSE(primary.has_long_been_short(start + 3s));
    EXPECT_TRUE(primary.has_long_been_short(start + 4s));
    primary.accept_shortage(start + 4s);
    observe(with_offsets({8, 8, 8, 2}), 5s);
    EXPECT_EQ(primary.confirmations(), 3);
    observe(with_offsets({9, 9, 9, 9}), 6s);
    EXPECT_EQ(primary.confirmations(), 4);
}

TEST_F(ObservedPrimary, PausesOnlyOnceForAReplicaThatSeemsToBeBack) {
    observe(with_offsets({9, 1}));
    primary.observe_wait(1, start);
    primary.accept_shortage(start + 2s);
    primary.observe_wait(1, start + 2s);
    observe(with_offsets({9, 9}), 7s);
    EXPECT_FALSE(primary.has_long_been_short(start + 7s));
    primary.observe_wait(1, start + 7s);
    EXPECT_TRUE(primary.has_long_been_short(start + 7s));
}

TEST_F(ObservedPrimary, GivesAReplicaItsFullTimeAgainAfterAQuietSpell) {
    observe(with_offsets({9, 1}));
    primary.observe_wait(1, start);
    primary.accept_shortage(start + 2s);
    observe(with_offsets({9, 9}), 1min);
    primary.observe_wait(1, start + 1min);
    EXPECT_FALSE(primary.has_long_been_short(start + 1min + 1s));
    EXPECT_TRUE(primary.has_long_been_short(start + 1min + 2s));
}

TEST_F(ObservedPrimary, WaitsLongEnoughForAFarReplicaBesideANearOneWithinThePause) {
    observe(with_offsets({9, 9}));
    primary.observe_wait(1, start);
    EXPECT_EQ(primary.next_wait(0s), 250ms);
    EXPECT_EQ(primary.next_wait(1s), 1s);
    EXPECT_EQ(primary.next_wait(1500ms), 500ms);
    EXPECT_EQ(primary.next_wait(3s), 250ms);
}

TEST_F(ObservedPrimary, NeverDoesWithLessThanAMajority) {
    observe(with_offsets({9, 9, 9}));
    primary.observe_wait(1, start);
    EXPECT_FALSE(primary.has_long_been_short(start + 1min));
}

TEST_F(ObservedPrimary, TimesAShortageAnewWhenAReplicaLeaves) {
    observe(with_offsets({9, 9}));
    primary.observe_wait(1, start);
    observe(with_offsets({9}), 1min);
    EXPECT_FALSE(primary.has_long_been_short(start + 1min + 1s));
    EXPECT_TRUE(primary.has_long_been_short(start + 1min + 2s));
}

} // namespace
} // namespace latchkey::redis
