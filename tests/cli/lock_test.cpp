#include "cli/shell.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using namespace std::chrono_literals;
using CliLock = Shell;
using CliNestedLock = Shell;

TEST_F(CliLock, HoldsTheLockWhileTheCommandRunsAndNoLonger) {
    Process wrapper{script("exec latchkey lock x -- sh -c 'echo $LATCHKEY_TOKEN; read -r _'")};
    const auto token = wrapper.read_line();
    const auto holders = client.mutex("x").holders();
    ASSERT_EQ(holders.size(), 1);
    EXPECT_EQ(std::to_string(holders[0].token), token);
    wrapper.write("\n");
    EXPECT_EQ(wrapper.wait(), 0);
    EXPECT_FALSE(client.mutex("x").is_locked());
    EXPECT_EQ(wrapper.errors(), "");
}

TEST_F(CliLock, LosesNoUpdateAmongCompetingScripts) {
    EXPECT_EQ(run(R"(echo 0 >count
        for flag in '' '' --fair --fair; do
            for _ in 1 2 3 4 5; do
                latchkey lock x $flag -- sh -c 'n=$(cat count); echo $((n + 1)) >count'
            done &
        done; wait; cat count)")
                  .output,
              "20\n");
}

TEST_F(CliLock, GivesUpOnABusyLockWithFlocksOptions) {
    const Lease held = client.mutex("x").acquire();
    for (const std::string option : {"-n", "--nonblock", "--nonblocking", "--nb", "-w 0", "-w .05",
                                     "-w50ms", "--wait 50ms", "--timeout=0.05"}) {
        EXPECT_TRUE(fails("latchkey lock x " + option + " -- echo ran", 1, "busy")) << option;
    }
    EXPECT_TRUE(fails("latchkey lock -nE9 x -- echo ran", 9, "busy"));
    EXPECT_TRUE(fails("latchkey lock x -w 10ms --conflict-exit-code 0 -- echo ran", 0, "10ms"));
    EXPECT_EQ(run("latchkey lock x -n -q -- true; echo $?").errors, "");
}

TEST_F(CliLock, WaitsForTheHolder) {
    Lease held = client.mutex("x").acquire();
    Process waiter{script("exec latchkey lock x -w 99999999999999999999h -- echo ran")};
    ASSERT_TRUE(comes_to_wait(waiter));
    EXPECT_EQ(waiter.read_line(100ms), std::nullopt);
    held.release();
    EXPECT_EQ(waiter.read_line(), "ran");
    EXPECT_EQ(waiter.wait(), 0);
}

TEST_F(CliLock, EndsAWaitOnASignalAndLeavesTheQueue) {
    Lease held = client.mutex("x").acquire();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        Process waiter{script("exec latchkey lock x --fair --lease 1h -- echo ran")};
        ASSERT_TRUE(comes_to_wait(waiter));
        EXPECT_EQ(waiter.read_line(50ms), std::nullopt);
        waiter.signal(signal);
        EXPECT_EQ(waiter.wait(), 128 + signal);
        EXPECT_EQ(waiter.output() + waiter.errors(), "");
    }
    held.release();
    EXPECT_TRUE(client.mutex("x").try_acquire());
}

TEST_F(CliLock, KeepsWaitingThroughASignalThatItWasToldToIgnore) {
    Lease held = client.mutex("x").acquire();
    Process waiter{script("trap '' HUP; exec latchkey lock x -- echo ran")};
    ASSERT_TRUE(comes_to_wait(waiter));
    waiter.signal(SIGHUP);
    waiter.signal(SIGWINCH);
    EXPECT_EQ(waiter.wait(100ms), std::nullopt);
    held.release();
    EXPECT_EQ(waiter.read_line(), "ran");
}

TEST_F(CliLock, EndsTheCommandAtMaxHold) {
    EXPECT_TRUE(fails("latchkey lock x --max-hold 200ms --lease 1h -- sleep 60", 75, "--max-hold"));
    EXPECT_FALSE(client.mutex("x").is_locked());
    EXPECT_EQ(status_of("latchkey lock x --max-hold 1h -- sh -c 'exit 3'"), 3);
}

TEST_F(CliNestedLock, ReentersWithTheSameTokenHoweverTheServerIsSpelled) {
    Process outer{script("latchkey lock x -- latchkey lock y -- sh -c '"
                         "latchkey lock x -n --url " +
                         server.unix_url() + " -- printenv LATCHKEY_TOKEN; echo left; read -r _'")};
    const auto token = outer.read_line();
    ASSERT_EQ(outer.read_line(), "left");
    const auto holders = client.mutex("x").holders();
    ASSERT_EQ(holders.size(), 1);
    EXPECT_EQ(std::to_string(holders[0].token), token);
    outer.write("\n");
    EXPECT_EQ(outer.wait(), 0);
}

TEST_F(CliNestedLock, KeepsItsOwnMaxHold) {
    EXPECT_TRUE(
        fails("latchkey lock x -- latchkey lock x --max-hold 100ms -- sleep 60", 75, "--max-hold"));
}

TEST_F(CliNestedLock, DoesNotReenterAnotherNameOrAnotherDatabase) {
    const Lease other_name = client.mutex("y").acquire();
    const std::string url = with_parameter(server.url(), "db=1");
    const Lease other_database = Client{url}.mutex("x").acquire();
    EXPECT_TRUE(fails("latchkey lock x -- latchkey lock y -n -- echo ran", 1, "busy"));
    EXPECT_TRUE(
        fails("latchkey lock x -- latchkey lock x -n --url '" + url + "' -- echo ran", 1, "busy"));
}

TEST_F(CliNestedLock, DoesNotReenterOnTheEnvironmentOfALockThatHasEnded) {
    EXPECT_TRUE(fails(R"(latchkey lock x -- bash -c 'export -p' >saved
        latchkey lock x -- bash -c '. ./saved; latchkey lock x -n -- echo ran')",
                      1, "busy"));
}

TEST_F(CliNestedLock, DoesNotReenterFromADaemonThatWouldOutliveTheHolder) {
    EXPECT_TRUE(fails("latchkey lock x -- setsid -w latchkey lock x -n -- echo ran", 1, "busy"));
}

} // namespace
} // namespace latchkey::test
