#include "cli/cron_fixture.hpp"

#include <latchkey/scheduler.hpp>

#include <csignal>
#include <fstream>
#include <set>

namespace latchkey::test {
namespace {

using namespace std::chrono_literals;

TEST_F(CliCron, RunsEachLineOnOneHostWithItsTick) {
    save("CRON_TZ=Asia/Seoul\nLATCHKEY_FIELDS=6\n"
         "* * * * * * test $LATCHKEY_TOKEN -gt 0 && echo $LATCHKEY_TICK\n");
    Process first{daemon()};
    Process second{daemon()};
    const auto output = [&] { return first.output() + second.output(); };
    ASSERT_TRUE(logs(first, "running 1 job") && logs(second, "running 1 job"));
    ASSERT_TRUE(eventually([&] { return std::ranges::count(output(), '\n') >= 3; }));
    std::set<std::string> ticks;
    for (Process* host : {&first, &second}) {
        host->signal(SIGTERM);
        EXPECT_EQ(host->wait(), 0);
        while (const auto tick = host->read_line()) {
            EXPECT_TRUE(tick->ends_with("+09:00") && ticks.insert(*tick).second) << *tick;
        }
    }
}

TEST_F(CliCron, GivesTheCommandItsShellVariablesAndInput) {
    save("SHELL=/bin/bash\nWHO='a b'\nLATCHKEY_NAME=job\n"
         "0 0 29 2 * echo ${WHO^^} $LATCHKEY_JOB $(cat)%one%two");
    Process host{daemon()};
    trigger_when_ready(host);
    EXPECT_EQ(host.read_line(), "A B g/job one two");
}

TEST_F(CliCron, RetriesRecoversAndShowsItInTheLogAndTheHistory) {
    save_job("echo attempt $LATCHKEY_ATTEMPT; exit 3");
    Process host{daemon("--attempts 2 --delay 10ms --recover 'echo $LATCHKEY_ERROR' --json")};
    trigger_when_ready(host);
    EXPECT_EQ(host.read_line(), "attempt 1");
    EXPECT_EQ(host.read_line(), "attempt 2");
    EXPECT_EQ(host.read_line(), "exit status 3");
    EXPECT_TRUE(logs(host, R"("event":"failed","job":"g/job")"));
    ASSERT_TRUE(eventually([&] { return Scheduler{client}.history("g/job").size() == 3; }));
    EXPECT_EQ(run("latchkey cron history job --group g | awk 'NR > 1 { print $3, $4 }'").output,
              "1 failed\n2 failed\nrecovery succeeded\n");
    EXPECT_TRUE(contains(run("latchkey cron history g/job --json").output,
                         R"("outcome":"failed","attempt":2,"recovery":false,"triggered":true)"));
    EXPECT_TRUE(contains(run("latchkey ls").output, "failed, and its recovery succeeded"));
}

TEST_F(CliCron, EndsACommandThatIgnoresItsTimeout) {
    save_job("trap '' TERM; echo $$; sleep 60");
    Process host{daemon("--timeout 500ms --lease 2s")};
    trigger_when_ready(host);
    const pid_t command = read_pid(host);
    EXPECT_TRUE(logs(host, "attempt 1 timed out"));
    EXPECT_FALSE(is_alive(command));
}

TEST_F(CliCron, HasEndedAKilledHostsCommandBeforeAnotherRetries) {
    save_job("echo $$; exec sleep 60");
    Process first{daemon("--attempts 2 --delay 0 --lease 1s")};
    trigger_when_ready(first);
    const pid_t command = read_pid(first);
    Process second{daemon()};
    first.signal(SIGKILL);
    (void)read_pid(second);
    EXPECT_FALSE(is_alive(command));
    EXPECT_TRUE(logs(second, "attempt 1 died"));
}

TEST_F(CliCron, ReloadsOnHupAndKeepsItsJobsIfTheFileIsWrong) {
    save_job("echo old");
    Process host{daemon()};
    ASSERT_TRUE(logs(host, "running 1 job"));
    save("nonsense");
    host.signal(SIGHUP);
    ASSERT_TRUE(logs(host, "not reloaded: crontab: line 1"));
    trigger_when_ready(host);
    EXPECT_EQ(host.read_line(), "old");

    save("LATCHKEY_FIELDS=6\n* * * * * * echo new");
    host.signal(SIGHUP);
    EXPECT_TRUE(logs(host, "job \"g/job\" is removed"));
    EXPECT_EQ(host.read_line(), "new");
}

TEST_F(CliCron, DrainsOnTermAndEndsItsJobsOnASecond) {
    save_job("echo $$; until test -e go; do sleep 0.02; done; rm go");
    for (const bool patient : {true, false}) {
        Process host{daemon()};
        trigger_when_ready(host);
        const pid_t command = read_pid(host);
        host.signal(SIGTERM);
        ASSERT_TRUE(logs(host, "letting running jobs finish"));
        EXPECT_TRUE(throughout(100ms, [&] { return is_alive(command); }));
        patient ? (void)status_of("touch go") : host.signal(SIGTERM);
        EXPECT_EQ(host.wait(), 0);
        EXPECT_EQ(Scheduler{client}.history("g/job").back().outcome,
                  patient ? JobOutcome::succeeded : JobOutcome::stopped);
    }
}

// A child from before `exec` is to it what an orphan is to a container's first process.
TEST_F(CliCron, ReapsChildrenThatItDidNotStart) {
    save_job("true");
    Process host{script("sleep 60 & echo $!; exec latchkey cron run crontab --group g")};
    const pid_t orphan = read_pid(host);
    EXPECT_TRUE(logs(host, "running 1 job"));
    ::kill(orphan, SIGKILL);
    EXPECT_TRUE(eventually([&] { return ::kill(orphan, 0) != 0; }));
}

TEST_F(CliCron, PausesAndResumesAJob) {
    Scheduler jobs{client};
    jobs.add("job", Cron{"@yearly"}, [] {});
    ASSERT_EQ(status_of("latchkey cron pause job"), 0);
    EXPECT_TRUE(jobs.status("job").paused);
    ASSERT_EQ(status_of("latchkey cron resume job"), 0);
    EXPECT_FALSE(jobs.status("job").paused);
    EXPECT_TRUE(fails("latchkey cron history absent", 78, "no such job"));
}

TEST_F(CliCron, RunsNothingFromAWrongFileOrWithWrongOptions) {
    save("LATCHKEY_NAME=job\n* * * * * true\n* * * * * * true\n");
    EXPECT_TRUE(fails("latchkey cron run crontab --group g", 64, "line 3"));
    save_job("true");
    EXPECT_TRUE(fails("latchkey cron run crontab", 64, "--group"));
    EXPECT_TRUE(fails("latchkey cron run crontab --group a/b", 64, "no slash"));
    EXPECT_TRUE(fails("latchkey cron run crontab --group g --lease 1ms", 64, "lease"));
    EXPECT_EQ(status_of("latchkey cron history g/job"), 78);
    server.stop();
    EXPECT_EQ(status_of("latchkey cron run crontab --group g"), 69);
}

} // namespace
} // namespace latchkey::test
