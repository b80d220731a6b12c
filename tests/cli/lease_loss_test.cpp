#include "cli/shell.hpp"

#include "support/deployment.hpp"

#include <csignal>

namespace latchkey::test {
namespace {

using namespace std::chrono_literals;

/// A wrapper around a shell that reports TERM, and whose child ignores it.
class CliLeaseLoss : public Shell {
protected:
    CliLeaseLoss() {
        server_url = redis.url();
        client = redis.client();
    }

    /// The command ends with its input. A line would not do, as `read -t` can lose one.
    void start(const std::string& command) {
        wrapper.emplace(script("export LATCHKEY_URL='" + redis.url(proxy) + "'; exec latchkey " +
                               command +
                               R"( -- bash -c 'echo $PPID; trap "echo TERM" TERM
            (trap "" TERM; echo $BASHPID; exec sleep 60) &
            until read -r -t 0.05 || (($? == 1)); do :; done; kill -KILL $!')"));
        watchdog = read_pid(*wrapper);
        stubborn_child = read_pid(*wrapper);
    }

    [[nodiscard]] bool child_is_gone_when_a_successor_enters() const {
        const auto successor = client.mutex("x").try_acquire_for(patience);
        return successor && !is_alive(stubborn_child);
    }

    [[nodiscard]] bool child_dies() const {
        return eventually([this] { return !is_alive(stubborn_child); });
    }

    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    std::optional<Process> wrapper;
    pid_t watchdog = 0;
    pid_t stubborn_child = 0;
};

TEST_F(CliLeaseLoss, H25TheWholeGroupIsGoneBeforeASuccessorStarts) {
    start("lock x --lease 3s");
    proxy.swallow();
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
    EXPECT_EQ(wrapper->read_line(), "TERM");
    EXPECT_EQ(wrapper->wait(), 75);
    EXPECT_TRUE(contains(wrapper->errors(), R"(lost the lease on lock "x")")) << wrapper->errors();
}

TEST_F(CliLeaseLoss, H25TheWholeGroupIsGoneBeforeItsPermitIsGivenAgain) {
    start("semaphore run x --permits 1 --lease 2s");
    proxy.refuse();
    const auto successor = client.semaphore("x", 1).try_acquire_for(patience);
    EXPECT_TRUE(successor && !is_alive(stubborn_child));
    EXPECT_EQ(wrapper->wait(), 75);
}

TEST_F(CliLeaseLoss, H25TheWholeActionIsGoneBeforeItsBarrierBreaks) {
    Process other{script("exec latchkey barrier wait x --parties 2")};
    ASSERT_TRUE(eventually([&] { return client.barrier("x").waiting() == 1; }));
    start("barrier wait x --lease 2s");
    proxy.swallow();
    EXPECT_EQ(other.wait(), 76);
    EXPECT_FALSE(is_alive(stubborn_child));
    EXPECT_EQ(wrapper->wait(), 75);
}

TEST_F(CliLeaseLoss, AnOutageOfAQuarterLeaseAtTheWorstMomentDisturbsNothing) {
    start("lock x --lease 4s");
    std::this_thread::sleep_for(1200ms); // until just before the first renewal
    proxy.refuse();
    EXPECT_EQ(wrapper->read_line(1s), std::nullopt);
    proxy.heal();
    EXPECT_EQ(wrapper->read_line(2s), std::nullopt);
    wrapper->close_input();
    EXPECT_EQ(wrapper->wait(), 0);
}

TEST_F(CliLeaseLoss, AForcedUnlockAdmitsNobodyUntilTheGroupIsGone) {
    start("lock x --lease 1h");
    ASSERT_TRUE(client.mutex("x").force_unlock());
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
    EXPECT_EQ(wrapper->wait(), 75);
}

TEST_F(CliLeaseLoss, ALossThatShowsOnlyAtTheReleaseIsReported) {
    start("lock x --lease 1h");
    redis.command({"FLUSHALL"});
    wrapper->close_input();
    EXPECT_EQ(wrapper->wait(), 75);
}

TEST_F(CliLeaseLoss, TheDeadlineIsKeptWhileTheWrapperIsStopped) {
    start("lock x --lease 2s");
    wrapper->signal(SIGSTOP);
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
    wrapper->signal(SIGCONT);
    EXPECT_EQ(wrapper->wait(), 75);
}

TEST_F(CliLeaseLoss, TheDeadlineIsKeptWhileTheWatchdogIsStoppedToo) {
    start("lock x --lease 2s");
    wrapper->signal(SIGSTOP);
    ::kill(watchdog, SIGSTOP);
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
}

TEST_F(CliLeaseLoss, TheGroupDiesAtOnceWithTheWrapper) {
    start("lock x --lease 1h");
    wrapper->signal(SIGKILL);
    EXPECT_TRUE(child_dies());
    EXPECT_TRUE(eventually([&] { return !is_alive(watchdog); }));
}

TEST_F(CliLeaseLoss, TheGroupDiesAtOnceWithTheWrappersWholeGroup) {
    start("lock x --lease 1h");
    ::killpg(wrapper->pid(), SIGKILL);
    EXPECT_TRUE(child_dies());
}

TEST_F(CliLeaseLoss, TheGroupDiesAtOnceWithTheWatchdog) {
    start("lock x --lease 1h");
    ::kill(watchdog, SIGKILL);
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
    EXPECT_EQ(wrapper->wait(), 128 + SIGKILL);
}

TEST_F(CliLeaseLoss, TheGroupDiesEvenIfNeitherWrapperNorWatchdogCanAct) {
    start("lock x --lease 1h");
    wrapper->signal(SIGSTOP);
    ::kill(watchdog, SIGKILL);
    EXPECT_TRUE(child_dies());
}

TEST_F(CliLeaseLoss, TheCommandOfANestedLockIsGoneBeforeASuccessorStarts) {
    start("lock x --lease 2s -- latchkey lock x");
    wrapper->signal(SIGSTOP);
    EXPECT_TRUE(child_is_gone_when_a_successor_enters());
}

} // namespace
} // namespace latchkey::test
