// The small rules for when to connect and when to write, which need no server.

#include "redis/backoff.hpp"
#include "redis/cadence.hpp"

#include <gtest/gtest.h>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

TEST(Backoff, GrowsAndSaturatesOverTenThousandFailures) {
    EXPECT_EQ(backoff(1, 250ms, 0), 0ms);
    for (const Span cap : {Span{250ms}, Span::max()}) {
        Span last{};
        for (std::uint64_t failures = 2; failures <= 10'000; ++failures) {
            const Span pause = backoff(failures, cap, 0);
            ASSERT_GE(pause, last);
            last = pause;
        }
        EXPECT_EQ(last, cap);
    }
    EXPECT_GE(backoff(UINT64_MAX, 250ms, UINT64_MAX), 125ms);
    EXPECT_LT(backoff(UINT64_MAX, 250ms, UINT64_MAX), 250ms);
}

TEST(Cadence, HoldsBackAReleaseOnlyWhileEachIsFollowedAtOnce) {
    Cadence cadence;
    Instant now{};
    const auto release_then_ask = [&](Span after) {
        const Pace pace = cadence.pace(true, now += 1s);
        EXPECT_EQ(cadence.pace(false, now += after), Pace::at_once);
        return pace;
    };
    for (int round = 0; round < 16; ++round) {
        EXPECT_EQ(release_then_ask(10us), Pace::at_once);
    }
    EXPECT_EQ(release_then_ask(10us), Pace::with_next);
    EXPECT_EQ(release_then_ask(1ms), Pace::with_next);
    EXPECT_EQ(release_then_ask(10us), Pace::at_once);
}

} // namespace
} // namespace latchkey::redis
