#include "cli/shell.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

namespace latchkey::test {
namespace {

using CliCommand = Shell;

TEST_F(CliCommand, GivesItsExitStatusOr128PlusItsSignal) {
    EXPECT_EQ(status_of("latchkey lock x -- sh -c 'exit 42'"), 42);
    EXPECT_EQ(status_of("latchkey lock x -- sh -c 'kill -KILL $$'"), 128 + SIGKILL);
    EXPECT_EQ(status_of("latchkey lock x -- sh -c 'kill -KILL 0'"), 128 + SIGKILL);
    EXPECT_FALSE(client.mutex("x").is_locked());
}

TEST_F(CliCommand, ExitsWith127IfMissingAnd126IfNotRunnable) {
    EXPECT_TRUE(
        fails("latchkey lock x -- no-such-program", 127, R"("no-such-program": not found)"));
    EXPECT_TRUE(fails(R"(printf '#!/bin/sh\r\n' > dos; chmod +x dos; latchkey lock x -- ./dos)",
                      127, "its interpreter"));
    EXPECT_TRUE(fails("touch plain; latchkey lock x -- ./plain", 126, "Permission denied"));
    EXPECT_FALSE(client.mutex("x").is_locked());
}

TEST_F(CliCommand, GetsItsArgumentsUntouched) {
    EXPECT_EQ(run("latchkey lock x -- printf '[%s]' '' '$HOME *' -- --help -n").output,
              "[][$HOME *][--][--help][-n]");
}

TEST_F(CliCommand, KeepsItsStandardStreams) {
    const Result result = run("echo in | latchkey lock x -- sh -c 'cat; echo err >&2'");
    EXPECT_EQ(result.output, "in\n");
    EXPECT_EQ(result.errors, "err\n");
}

TEST_F(CliCommand, HasExactlyTheDescriptorsThatItWouldHaveHadWithoutUs) {
    for (const std::string redirections : {"", "7</dev/null 40>/dev/null", "<&- 2>&-"}) {
        const std::string list = "ls /proc/self/fd " + redirections;
        EXPECT_EQ(run("latchkey lock x -- " + list).output, run(list).output) << redirections;
    }
}

TEST_F(CliCommand, InheritsBlockedAndIgnoredSignalsAsTheyWere) {
    const std::string report = " grep -E '^Sig(Blk|Ign)' /proc/self/status";
    const std::string wrapped_report = " latchkey lock x --" + report;
    for (const std::string settings :
         {"env", "env --block-signal=USR1,TERM --ignore-signal=HUP,CHLD,PIPE"}) {
        const Result wrapped = run(settings + wrapped_report);
        EXPECT_EQ(wrapped.status, 0);
        EXPECT_EQ(wrapped.output, run(settings + report).output) << settings;
    }
}

TEST_F(CliCommand, LeadsAProcessGroupOfItsOwn) {
    EXPECT_EQ(status_of(R"(latchkey lock x -- sh -c \
        'read -r _ _ _ _ group _ </proc/$$/stat; [ $group = $$ ]')"),
              0);
}

TEST_F(CliCommand, GetsTheSignalsSentToTheWrapperAndKeepsTheLockMeanwhile) {
    Process wrapper{script(R"(exec latchkey lock x -- bash -c '
        for name in HUP INT QUIT TERM USR1 USR2 WINCH; do trap "echo $name" $name; done
        echo ready; until read -r -t 0.05 || (($? == 1)); do :; done; exit 5')")};
    ASSERT_EQ(wrapper.read_line(), "ready");
    const std::vector<std::pair<int, std::string>> signals{
        {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"},  {SIGTERM, "TERM"},
        {SIGUSR1, "USR1"}, {SIGUSR2, "USR2"}, {SIGWINCH, "WINCH"}};
    for (const auto& [signal, name] : signals) {
        wrapper.signal(signal);
        ASSERT_EQ(wrapper.read_line(), name);
    }
    EXPECT_TRUE(client.mutex("x").is_locked());
    wrapper.close_input();
    EXPECT_EQ(wrapper.wait(), 5);
}

TEST_F(CliCommand, EndsWithItsChildrenWhenTheWrapperIsTerminated) {
    Process wrapper{script("exec latchkey lock x -- sh -c 'sleep 60 & echo $!; wait'")};
    const pid_t child = read_pid(wrapper);
    wrapper.signal(SIGTERM);
    EXPECT_EQ(wrapper.wait(), 128 + SIGTERM);
    EXPECT_FALSE(is_alive(child));
    EXPECT_FALSE(client.mutex("x").is_locked());
}

TEST_F(CliCommand, StopsAndContinuesTogetherWithTheWrapper) {
    Process wrapper{script("exec latchkey lock x --lease 1h -- sh -c 'echo $$; read -r _'")};
    const pid_t command = read_pid(wrapper);
    for (const pid_t continued : {wrapper.pid(), command}) {
        ::kill(command, SIGSTOP);
        ASSERT_TRUE(eventually([&] { return is_stopped(wrapper.pid()); }));
        ::kill(continued, SIGCONT);
        ASSERT_TRUE(eventually([&] { return !is_stopped(wrapper.pid()) && !is_stopped(command); }));
    }
    wrapper.write("\n");
    EXPECT_EQ(wrapper.wait(), 0);
}

TEST_F(CliCommand, LeavesNoWrapperStoppedAfterABurstOfStopsAndContinues) {
    Process wrapper{script("exec latchkey lock x --lease 1h -- sh -c 'echo $$; read -r _'")};
    const pid_t command = read_pid(wrapper);
    for (int round = 0; round < 200; ++round) {
        ::kill(command, SIGSTOP);
        std::this_thread::yield();
        ::kill(command, SIGCONT);
    }
    wrapper.write("\n");
    EXPECT_EQ(wrapper.wait(), 0);
}

TEST_F(CliCommand, HasWhatItLeftRunningEndedBeforeTheRelease) {
    Process wrapper{script(R"(exec latchkey lock x -- sh -c '
        sh -c "trap \"\" TERM; echo \$\$; exec sleep 60" &
        read -r _; exit 3')")};
    const pid_t leftover = read_pid(wrapper);
    wrapper.write("\n");
    const Lease successor = client.mutex("x").acquire();
    EXPECT_FALSE(is_alive(leftover));
    EXPECT_EQ(wrapper.wait(), 3);
}

TEST_F(CliCommand, HasLeftoversInOtherProcessGroupsEndedToo) {
    Process wrapper{script(R"(exec latchkey lock x -- sh -c '
        timeout 60 sh -c "echo \$\$; exec sleep 60" &
        latchkey lock x -- sh -c "echo \$\$; exec sleep 60" &
        read -r _')")};
    const pid_t first = read_pid(wrapper);
    const pid_t second = read_pid(wrapper);
    wrapper.write("\n");
    const Lease successor = client.mutex("x").acquire();
    EXPECT_FALSE(is_alive(first));
    EXPECT_FALSE(is_alive(second));
}

TEST_F(CliCommand, HasOtherProcessGroupsKilledThoughItsOwnIsSlowToDie) {
    Process wrapper{script(R"(exec latchkey lock x -- sh -c '
        echo $$; timeout 60 sh -c "echo \$\$; exec sleep 60" & read -r _')")};
    const pid_t command = read_pid(wrapper);
    const pid_t in_other_group = read_pid(wrapper);
    // Its parent cannot reap a process before its tracer has.
    ASSERT_EQ(::ptrace(PTRACE_SEIZE, command, nullptr, nullptr), 0);
    wrapper.signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return !is_alive(in_other_group); }));
    EXPECT_EQ(::waitpid(command, nullptr, __WALL), command);
}

TEST_F(CliCommand, MayStartADaemonInASessionOfItsOwn) {
    Process wrapper{script(R"(exec latchkey lock x -- sh -c '
        setsid sh -c "echo \$\$; exec sleep 20" & read -r _')")};
    const pid_t daemon = read_pid(wrapper);
    wrapper.write("\n");
    EXPECT_EQ(wrapper.wait(), 0);
    ASSERT_TRUE(is_alive(daemon));
    ::kill(daemon, SIGKILL);
}

} // namespace
} // namespace latchkey::test
