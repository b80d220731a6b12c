// Replicas as real processes, which are restarted and killed.

#include "jobs/fixture.hpp"
#include "support/process.hpp"
#include "testing/temporary_directory.hpp"

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

namespace latchkey::test {
namespace {

using std::chrono::milliseconds;

struct Service {
    int jobs = 1;
    std::string schedule;
    std::string work;
    int attempts = 1;
};

struct Step {
    std::string kind;
    std::string job;
    std::int64_t tick = 0;
    int attempt = 0;
    pid_t pid = 0;
    std::int64_t wall_clock = 0;
};

using Tally = std::map<JobOutcome, std::int64_t>;

class Replicas : public JobTest {
protected:
    void start(std::size_t index, const std::string& skew = {}) {
        ProcessOptions options{.capture_errors = false};
        if (!skew.empty()) {
            options.environment = {"LD_PRELOAD=" FAKETIME_LIBRARY, "FAKETIME=" + skew,
                                   "FAKETIME_DONT_FAKE_MONOTONIC=1",
                                   "FAKETIME_FORCE_MONOTONIC_FIX=0"};
        }
        processes.erase(index);
        Process& process = processes
                               .try_emplace(index,
                                            Lines{REPLICA_PROGRAM, redis.url(), log_,
                                                  std::to_string(service.jobs), service.schedule,
                                                  service.work, std::to_string(service.attempts)},
                                            options)
                               .first->second;
        EXPECT_EQ(process.read_line(), "ready");
    }

    void stop(std::size_t index) {
        processes.at(index).close_input();
        EXPECT_EQ(processes.at(index).wait(), 0);
    }

    /// Kills the replica that took `step`, and returns its index.
    std::size_t kill(const Step& step) {
        for (auto& [index, process] : processes) {
            if (process.pid() == step.pid) {
                process.signal(SIGKILL);
                (void)process.wait();
                return index;
            }
        }
        throw std::runtime_error{"no such replica"};
    }

    const std::vector<Step>& steps() {
        std::ifstream log{log_};
        log.seekg(read_);
        for (std::string line; std::getline(log, line) && !log.eof(); read_ = log.tellg()) {
            Step& step = steps_.emplace_back();
            std::istringstream{line} >> step.kind >> step.job >> step.tick >> step.attempt >>
                step.pid >> step.wall_clock;
        }
        return steps_;
    }

    /// The first step of this kind that has not been passed yet.
    Step next(std::string_view kind) {
        if (!eventually([&] {
                while (passed_ < steps().size() && steps_[passed_].kind != kind) {
                    ++passed_;
                }
                return passed_ < steps_.size();
            })) {
            throw std::runtime_error{"no replica came to " + std::string{kind}};
        }
        return steps_[passed_++];
    }

    Step upcoming(std::string_view kind) {
        passed_ = steps().size();
        return next(kind);
    }

    /// Stops all, and checks what they did against the histories.
    Tally audit(milliseconds period) {
        for (auto& [index, process] : processes) {
            process.close_input();
        }
        std::map<std::string, std::set<std::int64_t>> started;
        for (auto& [index, process] : processes) {
            (void)process.wait();
        }
        for (const Step& step : steps()) {
            EXPECT_TRUE(step.kind != "start" || started[step.job].insert(step.tick).second)
                << "job " << step.job << " ran tick " << step.tick << " twice";
        }
        // A last claim that was given back stays open, so all jobs share one wait for the leases.
        const auto leases_over = std::chrono::steady_clock::now() + 1500ms;
        Tally tally;
        for (int number = 0; number < service.jobs; ++number) {
            const std::string job = std::to_string(number);
            SCOPED_TRACE("job " + job);
            (void)eventually([&] { return !observer.status(job).running; },
                             leases_over - std::chrono::steady_clock::now());
            audit_job(job, period, started[job], tally);
        }
        return tally;
    }

    Service service;
    std::map<std::size_t, Process> processes;

private:
    void audit_job(const std::string& job, milliseconds period, std::set<std::int64_t> started,
                   Tally& tally) const {
        const bool open = observer.status(job).running;
        auto history = observer.history(job);
        ASSERT_LT(history.size(), job_history_size);
        ASSERT_FALSE(history.empty());
        std::ranges::sort(history, {}, &JobRecord::tick);
        Timestamp expected = history.front().tick;
        int gaps = 0;
        for (const JobRecord& record : history) {
            gaps += static_cast<int>((record.tick - expected) / period);
            EXPECT_GE(record.tick, expected);
            expected = record.tick + record.ticks * period;
            EXPECT_EQ(record.last_tick + period, expected);
            const bool ran = started.erase(record.tick.time_since_epoch().count()) > 0;
            EXPECT_TRUE(record.outcome == JobOutcome::died ||
                        record.outcome == (ran ? JobOutcome::succeeded : JobOutcome::skipped));
            tally[record.outcome] += record.ticks;
        }
        EXPECT_LE(gaps, open ? 1 : 0) << "ticks are not accounted for";
        EXPECT_TRUE(started.empty()) << "runs are not in the history";
    }

    testing::TemporaryDirectory directory_;
    std::string log_ = std::string{directory_.path()} + "/log";
    std::streampos read_ = 0;
    std::vector<Step> steps_;
    std::size_t passed_ = 0;
};

TEST_F(Replicas, H26RunAQuickJobOncePerTickWithClocksTwoSecondsApartWhileRestarting) {
    service = {.schedule = "* * * * * *", .work = "1ms"};
    const std::array<std::string, 3> skews{"-2", "+0", "+2"};
    start(0, skews[0]);
    const Step slow = next("start");
    EXPECT_LT(slow.wall_clock, slow.tick) << "its clock should be behind";
    start(1, skews[1]);
    start(2, skews[2]);
    for (std::size_t index = 0; index < 3; ++index) {
        (void)upcoming("end");
        stop(index);
        start(index, skews.at(index));
    }
    (void)upcoming("end");
    EXPECT_GE(audit(1s)[JobOutcome::succeeded], 4);
    for (const JobRecord& record : observer.history("0")) {
        EXPECT_TRUE(record.outcome == JobOutcome::skipped || record.started >= record.tick);
    }
}

TEST_F(Replicas, H27NeverOverlapALongJobAndRecordItsSkippedTicksAndItsDeath) {
    service = {.schedule = "200ms", .work = "1h"};
    start(0);
    const Step first = next("start");
    for (std::size_t restarts = 0; restarts < 4; ++restarts) {
        start(1 + restarts % 2);
    }
    ASSERT_TRUE(eventually([&] {
        const auto history = observer.history("0");
        return !history.empty() && history.back().ticks >= 3;
    }));
    EXPECT_EQ(steps().size(), 1U);
    kill(first);
    const Step second = next("start");
    EXPECT_GT(second.tick, first.tick);

    processes.clear();
    Tally tally = audit(200ms);
    EXPECT_EQ(tally[JobOutcome::died], 2);
    EXPECT_GE(tally[JobOutcome::skipped], 3);
    const auto history = observer.history("0");
    const auto death = std::ranges::find(history, first.pid, &JobRecord::pid);
    ASSERT_NE(death, history.end());
    EXPECT_GT(Timestamp{milliseconds{second.tick}}, death->started + death->duration.value());
}

TEST_F(Replicas, CountEachDeathAsAnAttemptAndClaimTheRecoveryOnceEvenIfItDies) {
    service = {.schedule = "24h", .work = "1h", .attempts = 2};
    for (std::size_t index = 0; index < 4; ++index) {
        start(index);
    }
    kill(next("start"));
    const Step retry = next("start");
    EXPECT_EQ(retry.attempt, 2);
    kill(retry);
    kill(next("recover"));
    EXPECT_EQ(story(3, "0"), (Lines{"1 died", "2 died", "recovery died"}));
    EXPECT_FALSE(observer.status("0").running);
    EXPECT_EQ(steps().size(), 3U);
}

// LATCHKEY_KILL_RUN=1m gives the full length.
TEST_F(Replicas, AccountForEveryTickOf200JobsWhileBeingKilled) {
    const char* const setting = std::getenv("LATCHKEY_KILL_RUN"); // NOLINT(concurrency-mt-unsafe)
    const auto length = parse_duration(setting ? setting : "5s").value();
    service = {.jobs = 200, .schedule = "* * * * * *", .work = "300ms"};
    for (std::size_t index = 0; index < 5; ++index) {
        start(index);
    }
    int kills = 0;
    for (const auto end = std::chrono::steady_clock::now() + length;
         std::chrono::steady_clock::now() < end; ++kills) {
        start(kill(upcoming("start")));
        std::this_thread::sleep_for(2500ms);
    }
    Tally tally = audit(1s);
    EXPECT_GT(tally[JobOutcome::succeeded], 0);
    EXPECT_GT(tally[JobOutcome::died], 0);
    std::cout << kills << " kills; ticks: " << tally[JobOutcome::succeeded] << " ran, "
              << tally[JobOutcome::died] << " died, " << tally[JobOutcome::skipped] << " skipped\n";
}

} // namespace
} // namespace latchkey::test
