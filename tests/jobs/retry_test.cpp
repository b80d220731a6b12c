#include <latchkey/errors.hpp>
#include <latchkey/retry.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <thread>

namespace latchkey {
namespace {

using namespace std::chrono_literals;

/// Work that always fails, with the number of the call as its message.
template <class Kind = std::runtime_error>
auto failing(int& calls) {
    return [&calls]() -> std::string { throw Kind{std::to_string(++calls)}; };
}

std::string message_of(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

TEST(Retry, ReturnsTheFirstSuccess) {
    int calls = 0;
    const auto result = retry({.delay = 0s}, [&] {
        return ++calls < 2 ? throw std::runtime_error{"not yet"} : std::make_unique<int>(calls);
    });
    EXPECT_EQ(*result, 2);
}

TEST(Retry, GivesTheLastErrorToRecoveryAfterPausingBetweenAttempts) {
    int calls = 0;
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(retry({.attempts = 3, .delay = 20ms}, failing(calls), message_of), "3");
    EXPECT_GE(std::chrono::steady_clock::now() - start, 40ms);
}

TEST(Retry, ThrowsTheLastErrorWithoutPausingWhenThereIsNoRecovery) {
    int calls = 0;
    EXPECT_THROW(retry({.attempts = 1, .delay = 24h}, failing<std::range_error>(calls)),
                 std::range_error);
    EXPECT_EQ(calls, 1);
}

TEST(Retry, RecoversWorkThatReturnsNothing) {
    std::string seen;
    retry(
        {.attempts = 1}, [] { throw std::runtime_error{"down"}; },
        [&](const std::exception_ptr& error) { seen = message_of(error); });
    EXPECT_EQ(seen, "down");
}

TEST(Retry, DefaultsToThreeAttemptsASecondApart) {
    EXPECT_EQ(RetryPolicy{}.attempts, 3);
    EXPECT_EQ(RetryPolicy{}.delay_after(1), 1s);
    EXPECT_EQ(RetryPolicy{}.delay_after(2), 1s);
}

TEST(Retry, DoesNotRepeatWhatAnotherAttemptCannotMend) {
    int calls = 0;
    EXPECT_THROW(retry({}, failing<LeaseLost>(calls)), LeaseLost);
    EXPECT_EQ(retry({}, failing<Misconfigured>(calls), message_of), "2");
    EXPECT_THROW(retry({}, failing<Stopped>(calls), message_of), Stopped);
    EXPECT_EQ(retry({.delay = 0s}, failing<Unavailable>(calls), message_of), "6");
}

TEST(Retry, AsksThePredicateWhichErrorsCount) {
    int calls = 0;
    const auto not_the_second = [](const auto& error) { return message_of(error) != "2"; };
    EXPECT_EQ(
        retry({.attempts = 9, .delay = 0s, .retry_if = not_the_second}, failing(calls), message_of),
        "2");
}

TEST(Retry, StopsInTheMiddleOfAnEndlessPause) {
    std::stop_source stop;
    std::jthread stopper;
    const auto work = [&]() -> std::string {
        stopper = std::jthread{[&] { stop.request_stop(); }};
        throw std::runtime_error{"down"};
    };
    EXPECT_THROW(retry({.delay = std::chrono::hours::max()}, work, message_of, stop.get_token()),
                 Stopped);

    int calls = 0;
    EXPECT_THROW(retry({}, failing(calls), stop.get_token()), Stopped);
    EXPECT_EQ(calls, 0);
}

TEST(Retry, BacksOffUpToItsCapAndSaturates) {
    const RetryPolicy capped{.delay = 1s, .backoff = 2, .max_delay = 1min};
    EXPECT_EQ(capped.delay_after(4), 8s);
    EXPECT_EQ(capped.delay_after(10'000), 1min);
    EXPECT_EQ(RetryPolicy{.backoff = 2}.delay_after(10'000), Duration::forever());
    EXPECT_EQ((RetryPolicy{.delay = 0s, .backoff = 2}.delay_after(10'000)), 0s);
}

TEST(Retry, JitterShortensEachPauseByUpToItsShare) {
    std::set<Duration> pauses;
    for (int each = 0; each < 100; ++each) {
        pauses.insert(RetryPolicy{.delay = 4s, .jitter = 0.25}.delay_after(1));
    }
    EXPECT_GT(pauses.size(), 50U);
    EXPECT_GE(*pauses.begin(), 3s);
    EXPECT_LE(*pauses.rbegin(), 4s);
}

TEST(Retry, RefusesABadPolicyBeforeAnyWork) {
    int calls = 0;
    for (const RetryPolicy& policy :
         {RetryPolicy{.attempts = 0}, RetryPolicy{.delay = -1s}, RetryPolicy{.backoff = 0.5},
          RetryPolicy{.backoff = std::nan("")}, RetryPolicy{.jitter = 2},
          RetryPolicy{.retry_if = nullptr}}) {
        EXPECT_THROW(retry(policy, failing(calls)), std::invalid_argument);
    }
    EXPECT_EQ(calls, 0);
}

} // namespace
} // namespace latchkey
