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

TEST_F(ObservedPrimary, WaitsForEveryReplicaButOneThatStaysBehind) {
    const auto with_offsets = [](int second) {
        return "master_repl_offset:9\r\nslave0:state=online,offset=9,lag=0\r\n"
               "slave1:state=online,offset=" +
               std::to_string(second) + ",lag=0\r\n";
    };
    observe(with_offsets(0));
    observe(with_offsets(0), 1s);
    EXPECT_EQ(primary.confirmations(), 2);
    EXPECT_FALSE(primary.has_long_been_short(start + 2s));
    EXPECT_TRUE(primary.has_long_been_short(start + 3s));
    primary.accept_shortage();
    observe(with_offsets(8), 4s);
    EXPECT_EQ(primary.confirmations(), 1);
    observe(with_offsets(9), 5s);
    EXPECT_EQ(primary.confirmations(), 2);
}

TEST_F(ObservedPrimary, TimesAShortageAnewWhenAReplicaLeaves) {
    observe(near_replica + "slave1:state=online,lag=0\r\n");
    observe(near_replica + "slave1:state=online,lag=3\r\n");
    observe(near_replica, 1min);
    EXPECT_FALSE(primary.has_long_been_short(start + 1min + 1s));
    EXPECT_TRUE(primary.has_long_been_short(start + 1min + 2s));
}

} // namespace
} // namespace latchkey::redis
