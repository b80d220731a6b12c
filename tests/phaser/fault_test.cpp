#include "phaser/fixture.hpp"
#include "support/process.hpp"

#include <atomic>
#include <csignal>

namespace latchkey::test {
namespace {

class PhaserProcess : public PhaserFixture {
protected:
    Process& start_party(const std::string& kind) {
        process.emplace(
            std::vector<std::string>{PARTY_PROGRAM, redis.url(), to_string(short_lease), kind},
            ProcessOptions{.capture_errors = false});
        EXPECT_EQ(process->read_line(), "joined");
        return *process;
    }

    std::optional<Process> process;
    std::atomic<int> runs = 0;
    PhaserOptions hooked{.on_advance = [this](const Advance&) { ++runs; }};
};

TEST_F(PhaserProcess, IsDroppedWhenKilledAndASurvivorRunsTheHook) {
    const auto survivor = join(hooked);
    Process& victim = start_party("hooked");
    auto waiting = start_arrival(survivor);
    EXPECT_FALSE(waiting.ends_within(short_lease + a_while)) << "it renews while it lives";
    victim.signal(SIGKILL);
    EXPECT_TRUE(waiting.ends_within(short_lease + promptly));
    EXPECT_EQ(waiting.get(), Phase{1});
    EXPECT_EQ(runs, 1);
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 1, 0}));
}

TEST_F(PhaserProcess, WhoseJoinFailedIsStillExpected) {
    Proxy& proxy = redis.add_proxy();
    const auto remote = redis.client(proxy).phaser("steps", {.lease = long_lease});
    static_cast<void>(remote.status());
    const auto first = join({.parties = 2});
    first.arrive();
    proxy.drop_replies();
    Background<Registration> joining{
        [&](const std::stop_token& stop) { return remote.join(stop); }};
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    joining.stop();
    EXPECT_FAILS(joining.get(), Stopped);
    proxy.heal();
    EXPECT_TRUE(comes_to({{0}, 1, 1}));
    EXPECT_EQ(remote.join().arrive_and_wait(), Phase{1});
}

TEST_F(PhaserProcess, ThatIsKilledAfterArrivingDoesNotStandInForAnother) {
    const auto busy = join();
    Process& victim = start_party("plain");
    victim.write("\n");
    ASSERT_EQ(victim.read_line(), "arrived");
    victim.signal(SIGKILL);
    EXPECT_TRUE(comes_to({{0}, 1, 0}));
}

TEST_F(PhaserProcess, ThatIsKilledInTheHookBreaksThePhaserAndTheHookIsNotRunAgain) {
    const auto survivor = join(hooked);
    Process& victim = start_party("hooked");
    survivor.arrive();
    victim.write("\n");
    ASSERT_EQ(victim.read_line(), "hook");
    EXPECT_EQ(survivor.wait_for(short_lease + a_while), std::nullopt) << "it renews meanwhile";
    victim.signal(SIGKILL);
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return survivor.wait(); }),
                         "pid " + std::to_string(victim.pid())));
    EXPECT_EQ(runs, 0);
}

TEST_F(PhaserProcess, ThatWasFrozenPastItsLeaseIsToldAndNotCountedAgain) {
    const auto other = join();
    Process& sleeper = start_party("plain");
    sleeper.signal(SIGSTOP);
    EXPECT_EQ(other.arrive_and_wait_for(patience), Phase{1});
    sleeper.signal(SIGCONT);
    sleeper.write("\n");
    EXPECT_EQ(sleeper.read_line(), "lost");
    EXPECT_EQ(steps.status(), (PhaserStatus{{1}, 1, 0}));
}

/// One party is behind a proxy.
class PhaserLink : public PhaserFixture {
protected:
    [[nodiscard]] Phaser remote(PhaserOptions options = {.lease = long_lease}) const {
        return client.phaser("steps", std::move(options));
    }

    /// Waits for a request to take effect while replies are dropped, but not for long: a client
    /// holds it back if a renewal and its wait for replicas happen to be unanswered.
    void await_effect(const PhaserStatus& status) const {
        static_cast<void>(eventually([&] { return steps.status() == status; }, promptly));
    }

    /// Has the server reach `status` by `call`, whose reply is lost with the connection.
    void without_reply(const std::function<void()>& call, const PhaserStatus& status) {
        static_cast<void>(remote().status());
        losing_the_reply(proxy, call, [&] {
            await_effect(status);
            return true;
        });
        EXPECT_EQ(steps.status(), status);
    }

    Proxy& proxy = redis.add_proxy();
    Client client = warm_client(redis, proxy);
};

TEST_F(PhaserLink, CountsEachCallOnceWhenItsReplyIsLost) {
    const auto other = join();
    Registration party;
    without_reply([&] { party = remote().join(); }, {{0}, 2, 0});
    other.arrive();
    without_reply([&] { EXPECT_EQ(party.arrive(), 0); }, {{1}, 2, 0});
    other.arrive();
    without_reply([&] { EXPECT_EQ(party.arrive_and_wait(), Phase{2}); }, {{2}, 2, 0});
    other.arrive();
    without_reply([&] { EXPECT_EQ(party.arrive_and_deregister(), 2); }, {{3}, 1, 0});
}

TEST_F(PhaserLink, DoesNotTerminateTheNextRunByARequestThatIsSentAgain) {
    static_cast<void>(remote().status());
    proxy.drop_replies();
    Background<void> caller{[&](const std::stop_token&) { remote().terminate(); }};
    ASSERT_TRUE(comes_to({{0, true}}));
    steps.reset();
    const auto party = join();
    proxy.heal();
    caller.get();
    EXPECT_EQ(party.arrive_and_wait(), Phase{1});
}

TEST_F(PhaserLink, RunsTheHookOnceWhenTheCallToItAndItsReportAreSentAgain) {
    std::atomic<int> runs = 0;
    const auto hook = [&](const Advance&) {
        proxy.drop_replies();
        ++runs;
    };
    const auto party = remote({.on_advance = hook, .lease = long_lease}).join();
    proxy.drop_replies();
    auto waiting = start_arrival(party);
    await_effect({{0}, 1, 1});
    proxy.heal();
    ASSERT_TRUE(eventually([&] { return runs > 0; }));
    await_effect({{1}, 1, 0});
    proxy.heal();
    EXPECT_EQ(waiting.get(), Phase{1});
    EXPECT_EQ(runs, 1);
}

TEST_F(PhaserLink, KeepsAPartyThroughAShortCutAndWakesItWithNoWakeUps) {
    const auto other = join();
    const auto party = remote().join();
    auto waiting = start_arrival(party);
    ASSERT_TRUE(comes_to({{0}, 2, 1}));
    proxy.cut();
    proxy.refuse(Link::wakeups);
    EXPECT_FALSE(waiting.ends_within(a_while));
    other.arrive();
    EXPECT_TRUE(waiting.ends_within(promptly));
    EXPECT_EQ(waiting.get(), Phase{1});
    EXPECT_TRUE(party.valid());
}

TEST_F(PhaserLink, FindsAPartyForTheHookWithNoWakeUps) {
    const auto hook = [](const Advance&) {};
    proxy.refuse(Link::wakeups);
    const auto party = remote({.on_advance = hook, .lease = long_lease}).join();
    auto leaving = join({.on_advance = hook});
    party.arrive();
    leaving = {};
    EXPECT_EQ(steps.wait_for(promptly, 0), Phase{1});
}

TEST_F(PhaserLink, TellsACutOffPartyBeforeTheOthersGoOnWithoutIt) {
    const auto other = join();
    const auto party = remote({.lease = short_lease}).join();
    const auto token = party.stop_token();
    proxy.swallow();
    auto waiting = start_arrival(party);
    EXPECT_EQ(other.arrive_and_wait_for(patience), Phase{1});
    EXPECT_FALSE(party.valid());
    EXPECT_TRUE(eventually([&] { return token.stop_requested(); }));
    EXPECT_FAILS(waiting.get(), LeaseLost);
    proxy.heal();
    EXPECT_EQ(remote().status(), (PhaserStatus{{1}, 1, 0}));
    EXPECT_EQ(remote().join().phase(), 1);
}

TEST_F(PhaserLink, DoesNotCountAHookThatLostItsLease) {
    const auto hook = [&](const Advance& advance) {
        proxy.swallow();
        EXPECT_TRUE(eventually([&] { return advance.stop_token().stop_requested(); }));
        proxy.heal();
    };
    const auto party = remote({.on_advance = hook, .lease = short_lease}).join();
    EXPECT_FAILS(party.arrive_and_wait(), LeaseLost);
    EXPECT_FAILS(steps.wait(0), Broken);
}

TEST_F(PhaserLink, NeverTakesANewPhaserOfTheSameNameForTheOneThatVanished) {
    const auto party = remote().join();
    auto observer = observe(0);
    static_cast<void>(steps.status()); // replies come in order, so the observer knows its phaser
    redis.delete_objects();
    const auto stranger = join();
    EXPECT_FAILS(party.arrive(), LeaseLost);
    EXPECT_FALSE(party.valid());
    EXPECT_EQ(stranger.arrive_and_wait(), Phase{1});
    EXPECT_FAILS(observer.get(), Broken);
}

} // namespace
} // namespace latchkey::test
