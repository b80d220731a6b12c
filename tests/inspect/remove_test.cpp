#include "inspect/fixture.hpp"

namespace latchkey::test {
namespace {

using Remove = Inspection;
using RemoveJob = Inspection;

TEST_F(Remove, RefusesEachKindWhileItIsInUseAndDisturbsNobody) {
    auto lease = client.mutex("mutex", lasting).acquire();
    auto member = client.phaser("phaser").join();
    auto waiter = start_wait(client.latch("latch", 1));
    auto party = start_arrival(client.barrier("barrier", 2));
    Scheduler jobs{client};
    jobs.add("job", Cron{"0 0 29 2 *"}, [] {});
    ASSERT_TRUE(comes_to_have_waiters("latch", 1) && comes_to_have_waiters("barrier", 1));
    client.call_once("once", [&] {
        for (const auto* const name : {"mutex", "phaser", "latch", "barrier", "once"}) {
            EXPECT_EQ(other.remove(name), Removal::in_use) << name;
        }
    });
    // A replica that has yet to listen is missed, and stores the job again.
    EXPECT_TRUE(eventually([&] { return other.remove("job") == Removal::in_use; }));

    EXPECT_TRUE(lease.release());
    EXPECT_EQ(member.arrive(), 0);
    other.latch("latch").count_down();
    waiter.get();
    other.barrier("barrier").arrive_and_wait();
    EXPECT_EQ(party.get().generation, 0);
}

TEST_F(Remove, ForgetsWhatNobodyUsesAndTokensStillRise) {
    client.semaphore("pool", 1).set_permits(5);
    auto lease = client.semaphore("pool").acquire();
    const auto token = lease.token();
    lease.release();
    client.latch("latch", 2).count_down_once("a");
    client.barrier("barrier", 2).create();
    client.phaser("phaser").terminate();
    client.call_once("once", [] {});
    for (const auto* const name : {"pool", "latch", "barrier", "phaser", "once"}) {
        EXPECT_EQ(other.remove(name), Removal::removed) << name;
        EXPECT_EQ(other.remove(name), Removal::missing) << name;
    }
    EXPECT_TRUE(other.list().empty());

    EXPECT_GT(client.mutex("pool").acquire().token(), token);
    EXPECT_TRUE(client.latch("latch", 3).count_down_once("a"));
    EXPECT_TRUE(client.call_once("once", [] {}));
}

TEST_F(Remove, KeepsTheVerdictOfAPartyThatHasYetToLearnIt) {
    Proxy& proxy = redis.add_proxy();
    auto party = start_arrival(warm_client(redis, proxy).barrier("step", 2, {.lease = long_lease}));
    ASSERT_TRUE(comes_to_have_waiters("step", 1));
    proxy.refuse();
    client.barrier("step").arrive_and_wait();
    EXPECT_EQ(other.remove("step"), Removal::removed);
    EXPECT_FALSE(other.describe("step"));
    EXPECT_FAILS(client.barrier("step").arrive_and_wait(), Misconfigured);
    proxy.heal();
    EXPECT_EQ(party.get().generation, 0);
}

TEST_F(Remove, SparesTheSuccessorWhenItsReplyIsLost) {
    Proxy& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy);
    const auto latch = client.latch("import", 1);
    latch.create();
    losing_the_reply(
        proxy, [&] { EXPECT_EQ(remote.remove("import"), Removal::removed); },
        [&] {
            const auto found = other.describe("import");
            if (!found) {
                client.latch("import", 7).create();
            }
            return found && found->total == 7;
        });
    EXPECT_EQ(seen("import").total, 7);
}

TEST_F(RemoveJob, WaitsUntilNoDelayedDefinitionCouldBringItsLastTickBack) {
    {
        Scheduler jobs{redis.client()};
        jobs.add("sync", FixedRate{1h}, [] {});
        ASSERT_TRUE(eventually([&] { return seen("sync").job.value().last_run.has_value(); }));
    }
    const Timestamp tick = seen("sync").job.value().last_run.value().tick;
    EXPECT_TRUE(eventually([&] { return other.remove("sync") == Removal::removed; }));
    EXPECT_GE(std::chrono::system_clock::now(), tick + 5s);
    EXPECT_EQ(redis.stored_objects(), 0);
}

} // namespace
} // namespace latchkey::test
