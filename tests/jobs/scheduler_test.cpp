#include "jobs/fixture.hpp"

#include <latchkey/errors.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>

namespace latchkey::test {
namespace {

using Schedulers = JobTest;

int thread_count() {
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word && word != "Threads:";) {
    }
    int count = 0;
    status >> count;
    return count;
}

TEST_F(Schedulers, RunEachTickOnceWithRisingTokens) {
    std::array replicas{replica(), replica(), replica()};
    for (Scheduler& each : replicas) {
        each.add("job", FixedRate{30ms}, note());
    }
    ASSERT_TRUE(runs.reaches(15));
    const auto all = runs.items();
    for (std::size_t index = 1; index < all.size(); ++index) {
        EXPECT_GT(all[index].tick, all[index - 1].tick);
        EXPECT_EQ((all[index].tick - all[0].tick) % 30ms, 0ms);
        EXPECT_GT(all[index].token, all[index - 1].token);
    }
}

TEST_F(Schedulers, RunNoTickFromBeforeTheJobWasAddedAndNoneEarly) {
    const auto before =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    Scheduler jobs = replica();
    jobs.add("job", Cron{"* * * * * *", "Asia/Seoul"}, note());
    ASSERT_EQ(story(1).front(), "1 succeeded");
    const JobRecord record = jobs.history("job").front();
    const latchkey::Run run = runs.items().front();
    EXPECT_GE(run.tick, before);
    EXPECT_EQ(run.zone, "Asia/Seoul");
    EXPECT_EQ(record.tick, run.tick);
    EXPECT_GE(record.started, record.tick);
    EXPECT_EQ(record.token, run.token);
    EXPECT_EQ(record.pid, ::getpid());
    EXPECT_FALSE(record.host.empty());
    EXPECT_FALSE(run.lease->valid());
}

TEST_F(Schedulers, CountAFixedDelayFromTheLastEndOnAnyReplica) {
    Scheduler first = replica();
    first.add("job", FixedDelay{200ms}, [&] {
        std::this_thread::sleep_for(50ms);
        first.remove("job");
    });
    Scheduler second = replica();
    ASSERT_EQ(story(1), Lines{"1 succeeded"});
    second.add("job", FixedDelay{200ms}, note());
    ASSERT_GE(story(2).size(), 2U);
    const auto history = second.history("job");
    EXPECT_GE(history[0].duration, 50ms);
    EXPECT_EQ(history[1].tick, history[0].started + history[0].duration.value() + 200ms);
    EXPECT_GE(history[1].started, history[1].tick);
}

TEST_F(Schedulers, SkipTheTicksThatFallDuringARun) {
    std::array replicas{replica(), replica()};
    for (Scheduler& each : replicas) {
        each.add("job", FixedRate{50ms}, hang());
    }
    ASSERT_TRUE(runs.reaches(1));
    ASSERT_TRUE(comes_to_skip("earlier run"));
    EXPECT_TRUE(eventually([&] { return observer.history("job").back().ticks >= 3; }));
    EXPECT_EQ(runs.size(), 1U);
    EXPECT_TRUE(observer.status("job").running);
}

TEST_F(Schedulers, RecordNoStretchOfSkippedTicksAcrossOneThatRan) {
    Scheduler jobs = replica();
    jobs.add("job", FixedRate{10ms}, [this](const latchkey::Run& run) {
        runs.add(run);
        std::this_thread::sleep_for(std::chrono::microseconds{9000 + runs.size() % 8 * 250});
    });
    // A loaded machine claims few ticks of this length in time, and skips the rest.
    ASSERT_TRUE(runs.reaches(2));
    (void)eventually([&] { return runs.size() >= 40; }, 3s);
    jobs.stop();
    for (const JobRecord& record : observer.history("job")) {
        EXPECT_EQ(record.last_tick, record.tick + (record.ticks - 1) * 10ms);
    }
}

TEST_F(Schedulers, RecordTheTicksThatNobodyWasThereFor) {
    replica().add("job", FixedRate{20ms}, [] {});
    std::this_thread::sleep_for(100ms);
    Scheduler later = replica();
    later.add("job", FixedRate{20ms}, [] {});
    EXPECT_TRUE(comes_to_skip("no replica claimed"));
    EXPECT_TRUE(comes_to_report("no replica claimed"));
}

TEST_F(Schedulers, DoNotLetJobsHoldEachOtherUp) {
    Scheduler jobs = replica();
    for (int number = 0; number < 40; ++number) {
        jobs.add(std::to_string(number), one_tick, hang());
    }
    EXPECT_TRUE(runs.reaches(40));
}

TEST_F(Schedulers, HaveNoThreadForAnIdleJob) {
    Scheduler jobs = replica();
    jobs.add("first", no_tick(), note());
    const int before = thread_count();
    for (int number = 0; number < 100; ++number) {
        jobs.add(std::to_string(number), one_tick, note());
    }
    ASSERT_TRUE(runs.reaches(100));
    EXPECT_TRUE(eventually([&] { return thread_count() <= before; }));
}

TEST_F(Schedulers, GiveJobsTheProgramsSignalMask) {
    std::promise<bool> blocked;
    Scheduler jobs = replica();
    jobs.add("job", one_tick, [&] {
        sigset_t mask{};
        pthread_sigmask(SIG_SETMASK, nullptr, &mask);
        blocked.set_value(sigismember(&mask, SIGTERM) == 1);
    });
    EXPECT_FALSE(blocked.get_future().get());
}

TEST_F(Schedulers, FollowTheStoredScheduleWhenAnotherReplicaReplacesIt) {
    Scheduler old = replica();
    old.add("job", no_tick(), note());
    replica().add("job", FixedRate{30ms}, [] {});
    EXPECT_TRUE(runs.reaches(2));
    EXPECT_EQ(old.status("job").schedule, "rate 30ms");
}

TEST_F(Schedulers, KeepARunExclusiveWhileItsScheduleIsReplaced) {
    Scheduler old = replica();
    old.add("job", one_tick, hang());
    ASSERT_TRUE(runs.reaches(1));
    Scheduler changed = replica();
    changed.add("job", FixedRate{30ms}, note());
    ASSERT_TRUE(comes_to_skip("earlier run"));
    EXPECT_EQ(runs.size(), 1U);
    old.stop();
    EXPECT_TRUE(runs.reaches(2));
}

TEST_F(Schedulers, LetNoLowerVersionReplaceTheSchedule) {
    const auto add = [&](const char* expression, std::int64_t version) {
        replica().add("job", Cron{expression, "UTC"}, note(), {.version = version});
        return observer.status("job").schedule;
    };
    EXPECT_EQ(add("@yearly", 1), "cron UTC @yearly");
    EXPECT_EQ(add("@yearly", 3), "cron UTC @yearly");
    EXPECT_EQ(add("@monthly", 2), "cron UTC @yearly");
    EXPECT_EQ(add("@monthly", 3), "cron UTC @monthly");
}

TEST_F(Schedulers, AdoptTheStoredZoneUnlessTheyStateOne) {
    replica().add("job", Cron{"@yearly", "Pacific/Chatham"}, note());
    replica().add("job", Cron{"@monthly"}, note());
    const JobStatus status = observer.status("job");
    EXPECT_EQ(status.schedule, "cron Pacific/Chatham @monthly");
    EXPECT_TRUE(to_rfc3339(status.next_tick.value(), status.zone).find("-01T00:00:00+1") == 7);
    replica().add("job", Cron{"@monthly", "UTC"}, note());
    EXPECT_EQ(observer.status("job").zone, "UTC");
}

TEST(StoredJob, ExpiresThirtyDaysPastItsNextTick) {
    const testing::Server server;
    Scheduler jobs{Client{server.url()}};
    jobs.add("job", Cron{"0 0 0 29 2 MON", "UTC"}, [] {});
    const auto key = redis_command(server.port(), {"KEYS", "*job"}).elements.at(0).text;
    const Timestamp expiry{
        std::chrono::milliseconds{redis_command(server.port(), {"PEXPIRETIME", key}).integer}};
    EXPECT_EQ(std::chrono::floor<std::chrono::days>(expiry - *jobs.status("job").next_tick),
              std::chrono::days{30});
}

TEST_F(Schedulers, ForgetAJobOnlyWhileNoReplicaRunsIt) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick, hang());
    ASSERT_TRUE(runs.reaches(1));
    EXPECT_FALSE(observer.forget("job"));
    jobs.stop();
    EXPECT_TRUE(observer.forget("job"));
    EXPECT_EQ(redis.stored_objects(), 0U);
}

TEST_F(Schedulers, RunATriggerOnceAndOneThatComesDuringARunAfterIt) {
    Scheduler first = replica();
    first.add("job", no_tick(), hang());
    EXPECT_TRUE(observer.trigger("job"));
    ASSERT_TRUE(runs.reaches(1));
    Scheduler second = replica();
    second.add("job", no_tick(), note());
    EXPECT_TRUE(observer.trigger("job"));
    EXPECT_FALSE(observer.trigger("job"));
    EXPECT_TRUE(throughout(100ms, [&] { return runs.size() == 1; }));
    first.stop();
    EXPECT_EQ(story(2), (Lines{"1 stopped", "1 succeeded"}));
    EXPECT_TRUE(observer.history("job").back().triggered);
    EXPECT_TRUE(runs.items().back().triggered);
}

TEST_F(Schedulers, SkipTicksWhilePausedButStillRunATrigger) {
    Scheduler jobs = replica();
    jobs.add("job", FixedRate{30ms}, note());
    observer.pause("job");
    ASSERT_TRUE(comes_to_skip("paused"));
    const std::size_t before = runs.size();
    jobs.add("job", FixedRate{40ms}, note());
    EXPECT_TRUE(observer.status("job").paused);
    observer.trigger("job");
    ASSERT_TRUE(runs.reaches(before + 1));
    EXPECT_TRUE(throughout(120ms, [&] { return runs.size() == before + 1; }));
    observer.resume("job");
    EXPECT_TRUE(runs.reaches(before + 3));
}

TEST_F(Schedulers, KeepOnlyTheLatestRecordsAndTheStartOfALongError) {
    std::string error = "\n\"";
    while (error.size() < 3000) {
        error += "한";
    }
    Scheduler jobs = replica();
    jobs.add("job", one_tick, [&] { throw std::runtime_error{error}; },
             {.retry = {.attempts = 120, .delay = 0s}});
    for (std::size_t attempts = 1; attempts <= 120; ++attempts) {
        ASSERT_TRUE(events.reaches(attempts));
    }
    ASSERT_TRUE(comes_to_report("attempt 120 failed"));
    const auto history = jobs.history("job");
    ASSERT_EQ(history.size(), job_history_size);
    EXPECT_EQ(history.front().attempt, 21);
    EXPECT_EQ(history.back().error, error.substr(0, 998));
}

TEST_F(Schedulers, LetAJobFinishWithinTheGraceTime) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick, [&](const latchkey::Run& run) {
        runs.add(run);
        EXPECT_TRUE(throughout(100ms, [&] { return !run.stop_token.stop_requested(); }));
    });
    ASSERT_TRUE(runs.reaches(1));
    jobs.stop(1h);
    EXPECT_EQ(story(0), Lines{"1 succeeded"});
    EXPECT_THROW(jobs.add("job", one_tick, note()), Misuse);
}

TEST_F(Schedulers, CanBeStoppedByTheirOwnJob) {
    Scheduler jobs = replica();
    jobs.add("job", one_tick, [&] { jobs.stop(1h); });
    EXPECT_EQ(story(1), Lines{"1 succeeded"});
}

TEST_F(Schedulers, AreInertInAForkedChild) {
    std::optional<Scheduler> jobs{replica()};
    jobs->add("job", one_tick, hang());
    ASSERT_TRUE(runs.reaches(1));
    const pid_t child = ::fork();
    if (child == 0) {
        jobs.reset();
        ::_exit(0);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(observer.status("job").running);
}

TEST_F(Schedulers, RefuseBadArgumentsAndStoreNothing) {
    Scheduler jobs = replica();
    EXPECT_THROW(jobs.add("", one_tick, note()), std::invalid_argument);
    EXPECT_THROW(jobs.add("job", one_tick, nullptr), std::invalid_argument);
    for (const Schedule& schedule : std::vector<Schedule>{
             FixedRate{0s}, FixedDelay{std::chrono::hours::max()}, std::vector<Cron>{}}) {
        EXPECT_THROW(jobs.add("job", schedule, note()), std::invalid_argument);
    }
    for (const JobOptions& options : std::vector<JobOptions>{{.retry = {.attempts = 0}},
                                                             {.timeout = 0s},
                                                             {.lease = 1ms},
                                                             {.catch_up = 0s},
                                                             {.version = -1}}) {
        EXPECT_THROW(jobs.add("job", one_tick, note(), options), std::invalid_argument);
    }
    EXPECT_THROW((void)jobs.status("job"), Misconfigured);
    EXPECT_THROW(jobs.trigger("job"), Misconfigured);
    EXPECT_THROW(jobs.pause("job"), Misconfigured);
}

TEST_F(Schedulers, DoNotShareANameWithALock) {
    const Lease held = client.mutex("lock").acquire();
    EXPECT_THROW(observer.add("lock", one_tick, note()), Misconfigured);
    observer.add("job", no_tick(), [] {});
    EXPECT_THROW((void)client.mutex("job").try_acquire(), Misconfigured);
}

} // namespace
} // namespace latchkey::test
