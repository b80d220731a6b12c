#include "jobs/fixture.hpp"

#include <latchkey/errors.hpp>

#include <atomic>

namespace latchkey::test {
namespace {

using JobFailure = JobTest;

void fail_with_attempt(const Run& run) {
    throw std::range_error{"failure " + std::to_string(run.attempt)};
}

TEST_F(JobFailure, GetsOneAttemptByDefaultAndIsReported) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick, fail_with_attempt);
    EXPECT_EQ(story(1), Lines{"1 failed"});
    EXPECT_EQ(jobs.history("job").front().error, "failure 1");
    EXPECT_FALSE(jobs.status("job").running);
    EXPECT_TRUE(comes_to_report("attempt 1 failed after"));
}

TEST_F(JobFailure, IsRetriedAfterItsDelayAndThenRecoveredOnce) {
    std::array replicas{replica(), replica(), replica()};
    for (Scheduler& each : replicas) {
        each.add(
            "job", one_tick, fail_with_attempt,
            {.retry = {.attempts = 3, .delay = 50ms, .backoff = 2}, .recover = note_recovery()});
    }
    EXPECT_EQ(story(4), (Lines{"1 failed", "2 failed", "3 failed", "recovery succeeded"}));
    EXPECT_EQ(recoveries.items(), Lines{"failure 3"});
    const auto history = observer.history("job");
    EXPECT_GE(history[1].started - history[0].started, 50ms);
    EXPECT_GE(history[2].started - history[1].started, 100ms);
    EXPECT_EQ(history[3].tick, history[0].tick);
}

TEST_F(JobFailure, NeedsNoRecoveryOnceARetrySucceeds) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick,
             [](const latchkey::Run& run) { run.attempt == 1 ? fail_with_attempt(run) : void(); },
             {.retry = {.delay = 0s}, .recover = note_recovery()});
    EXPECT_EQ(story(2), (Lines{"1 failed", "2 succeeded"}));
    EXPECT_FALSE(jobs.status("job").running);
}

TEST_F(JobFailure, GoesStraightToRecoveryWithItsOwnExceptionIfNotRetryable) {
    Scheduler jobs = replica();
    const auto recover = [](const latchkey::Run&, const std::exception_ptr& error) {
        EXPECT_THROW(std::rethrow_exception(error), Misconfigured);
        throw 42; // NOLINT(*-exception-baseclass)
    };
    jobs.add("job", one_tick, [] { throw Misconfigured{"no such table"}; },
             {.retry = {.attempts = 3}, .recover = recover});
    EXPECT_EQ(story(2), (Lines{"1 failed", "recovery failed"}));
    EXPECT_FALSE(jobs.status("job").running);
}

TEST_F(JobFailure, IncludesRunningIntoTheTimeout) {
    Scheduler jobs = replica();
    const auto hang_and_throw = [](const latchkey::Run& run) {
        wait_for_stop(run.stop_token);
        throw Stopped{"asked to stop"};
    };
    jobs.add("job", one_tick, hang_and_throw,
             {.retry = {.attempts = 2, .delay = 0s}, .timeout = 300ms, .recover = note_recovery()});
    EXPECT_EQ(story(3), (Lines{"1 timed_out", "2 timed_out", "recovery succeeded"}));
    EXPECT_EQ(recoveries.items(), Lines{"it ran into its timeout of 300ms"});
}

TEST_F(JobFailure, OfARunThatIgnoresItsTimeoutMovesTheJobOnOnceItsLeaseIsLost) {
    const JobOptions options{
        .retry = {.attempts = 2, .delay = 0s}, .timeout = 50ms, .lease = 500ms};
    std::atomic<bool> over = false;
    Scheduler stuck = replica();
    stuck.add(
        "job", one_tick,
        [&](const latchkey::Run& run) {
            runs.add(run);
            EXPECT_TRUE(eventually([&] { return over.load(); }));
        },
        options);
    ASSERT_TRUE(runs.reaches(1));
    ASSERT_EQ(story(1).size(), 1U);
    EXPECT_FALSE(runs.items().front().lease->valid());
    EXPECT_TRUE(throughout(100ms, [&] { return runs.size() == 1; }));

    Scheduler other = replica();
    other.add("job", one_tick, note());
    EXPECT_EQ(story(2).back(), "2 succeeded");
    over = true;
}

TEST_F(JobFailure, IncludesOutlastingTheGraceTime) {
    Scheduler leaving = replica();
    leaving.add("job", one_tick, hang(), {.retry = {.delay = 0s}});
    ASSERT_TRUE(runs.reaches(1));
    Scheduler staying = replica();
    staying.add("job", one_tick, note());
    leaving.stop(20ms);
    EXPECT_EQ(story(2), (Lines{"1 stopped", "2 succeeded"}));
}

TEST_F(JobFailure, IsKnownToARunnerThatIsCutOffBeforeTheNextAttemptStarts) {
    Proxy& proxy = redis.add_proxy();
    Scheduler cut_off = replica(redis.url(proxy));
    cut_off.add("job", one_tick, hang(), {.retry = {.delay = 0s}, .lease = 1s});
    ASSERT_TRUE(runs.reaches(1));
    Scheduler other = replica();
    other.add("job", one_tick, [&] { EXPECT_FALSE(runs.items().front().lease->valid()); });
    proxy.swallow();
    EXPECT_EQ(story(2), (Lines{"1 died", "2 succeeded"}));
    EXPECT_TRUE(comes_to_report("lost its lease during a run"));
    proxy.heal();
}

TEST_F(JobFailure, IsNotCausedByALostReplyToTheClaimOrTheVerdict) {
    Proxy& proxy = redis.add_proxy();
    Scheduler jobs = replica(redis.url(proxy));
    const auto drop_the_verdicts_reply = [&](const latchkey::Run& run) {
        runs.add(run);
        proxy.drop_replies_from("\"outcome\"");
    };
    proxy.drop_replies_from("\"claim_tick\"");
    jobs.add("job", FixedDelay{24h}, drop_the_verdicts_reply, {.retry = {.delay = 0s}});
    ASSERT_TRUE(eventually([&] { return proxy.discarded_bytes() > 0; }));
    ASSERT_TRUE(eventually([&] { return observer.status("job").running; }));
    EXPECT_EQ(runs.size(), 0U);

    const auto discarded = proxy.discarded_bytes();
    proxy.heal();
    ASSERT_EQ(story(1).size(), 1U);
    ASSERT_TRUE(eventually([&] { return proxy.discarded_bytes() > discarded; }));
    proxy.heal();
    jobs.stop();
    EXPECT_EQ(story(1), Lines{"1 succeeded"});
    EXPECT_EQ(runs.size(), 1U);
}

TEST_F(JobFailure, IsNotCausedByStoppingWhileAGrantIsOnItsWay) {
    Proxy& proxy = redis.add_proxy();
    Scheduler leaving = replica(redis.url(proxy));
    leaving.add("job", no_tick(), note());
    proxy.delay_replies(1s, Link::commands);
    observer.trigger("job");
    ASSERT_TRUE(eventually([&] { return observer.status("job").running; }));
    leaving.stop();
    proxy.heal();
    Scheduler staying = replica();
    staying.add("job", no_tick(), note());
    EXPECT_EQ(story(1), Lines{"1 succeeded"});
    EXPECT_EQ(runs.size(), 1U);
}

TEST_F(JobFailure, IsNotFollowedByASecondRunWhenATriggersReplyIsLost) {
    Scheduler jobs = replica();
    jobs.add("job", no_tick(), note());
    Proxy& proxy = redis.add_proxy();
    const Scheduler remote = replica(redis.url(proxy));
    (void)remote.status("job");
    proxy.drop_replies();
    const std::jthread healer{[&] {
        EXPECT_EQ(story(1).size(), 1U);
        proxy.heal();
    }};
    EXPECT_TRUE(remote.trigger("job"));
    EXPECT_TRUE(throughout(100ms, [&] { return runs.size() == 1; }));
}

TEST_F(JobFailure, IsNotCausedByAShortOutageWhichIsReported) {
    Proxy& proxy = redis.add_proxy();
    Scheduler jobs{Client{redis.url(proxy), {.request_timeout = 1s}},
                   {.on_event = [&](const JobEvent& event) { events.add(event); }}};
    jobs.add("job", no_tick(), note());
    proxy.refuse(Link::commands);
    observer.trigger("job");
    ASSERT_TRUE(comes_to_report("unavailable"));
    proxy.heal();
    EXPECT_EQ(story(1), Lines{"1 succeeded"});
}

TEST_F(JobFailure, OfTheServerWithAllItsDataRepeatsNoTickAndKeepsAPause) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick, note());
    jobs.add("paused", no_tick(), note(), {.version = 7});
    ASSERT_EQ(story(1).size(), 1U);
    jobs.pause("paused");
    jobs.add("paused", no_tick(), note());
    redis.stop();
    redis.start();
    ASSERT_TRUE(eventually([&] { return redis.stored_objects() == 2; }));
    EXPECT_TRUE(observer.status("paused").paused);
    EXPECT_EQ(observer.status("paused").version, 7);
    observer.trigger("job");
    ASSERT_EQ(story(1).size(), 1U);
    ASSERT_EQ(runs.size(), 2U);
    EXPECT_TRUE(runs.items()[1].triggered);
    EXPECT_GT(runs.items()[1].token, runs.items()[0].token);
}

} // namespace
} // namespace latchkey::test
