#include "family/fixture.hpp"
#include "library/throng.hpp"

#include <unistd.h>

#include <mutex>

namespace latchkey::test {
namespace {

class Elections : public Family {
protected:
    using Sighting = Background<std::optional<Leader>>;

    /// These return once the server has the waiter.
    [[nodiscard]] Background<Leadership> stand(const Election& election, std::string value) const {
        return redis.once_queued([&] {
            return Background<Leadership>{
                [=](const std::stop_token& stop) { return election.campaign(value, stop); }};
        });
    }
    [[nodiscard]] Sighting look_out(const Election& election, std::uint64_t term) const {
        return redis.once_queued([&] {
            return Sighting{
                [=](const std::stop_token& stop) { return election.await_change(term, stop); }};
        });
    }

    Election mine = client.election("primary", lasting);
    Election theirs = other.election("primary", lasting);
};

TEST_F(Elections, HaveOneLeaderWhoseValueAndTermAnyoneCanRead) {
    EXPECT_FALSE(theirs.leader());
    const std::string value{"a \0\"\\\n\xff", 7};
    Leadership leadership = mine.campaign(value);
    const Leader leader = theirs.leader().value();
    EXPECT_EQ(leader.value, value);
    EXPECT_EQ(leader.term, leadership.term());
    EXPECT_EQ(leader.pid, ::getpid());
    EXPECT_FALSE(mine.try_campaign("again"));
    EXPECT_FALSE(theirs.try_campaign_for(20ms, "rival"));
    EXPECT_TRUE(leadership.resign());
    EXPECT_FALSE(theirs.leader());
    EXPECT_EQ(redis.stored_objects(), 0);
}

TEST_F(Elections, TellAThrongOfWatchersOfTheNewLeader) {
    Throng<std::optional<Leader>> watchers{[&](int) { return theirs.async_await_change(0); }};
    ASSERT_FALSE(theirs.leader());
    const Leadership leadership = mine.campaign("first");
    for (const auto& leader : watchers.get_all()) {
        ASSERT_EQ(leader.value().term, leadership.term());
    }
}

TEST_F(Elections, ElectInOrderEachWithItsOwnValueAndAHigherTerm) {
    theirs = other.election("primary", in_order);
    Leadership leadership = mine.campaign("first");
    auto second = stand(theirs, "second");
    auto quitter = stand(mine, "quitter");
    auto third = stand(theirs, "");
    quitter.stop();
    EXPECT_FAILS(quitter.get(), Stopped);
    for (const auto& [candidate, value] : {std::pair{&second, "second"}, std::pair{&third, ""}}) {
        const std::uint64_t term = leadership.term();
        leadership.resign();
        leadership = candidate->get();
        EXPECT_GT(leadership.term(), term);
        EXPECT_EQ(mine.leader().value().value, value);
    }
}

TEST_F(Elections, ReplaceAKilledLeaderAndTellTheirWatchers) {
    auto doomed = process_with(
        [](const Client& own) -> Lease { return own.election("primary", brief).campaign("old"); });
    const Leader old = mine.await_change(0).value();
    auto successor = stand(theirs, "new");
    auto watcher = look_out(mine, old.term);
    doomed.reset();
    const Leader next = watcher.get().value();
    EXPECT_EQ(next.value, "new");
    EXPECT_EQ(next.term, successor.get().term());
}

TEST_F(Elections, TellALeaderThatIsCutOffOrDeposedBeforeTheNextIsElected) {
    auto& proxy = redis.add_proxy();
    const auto cut_off = redis.client(proxy).election("primary", wide_margin).campaign("cut off");
    const std::stop_token lost = cut_off.stop_token();
    proxy.swallow();
    Leadership deposed = mine.campaign("deposed");
    EXPECT_TRUE(lost.stop_requested());
    proxy.heal();

    EXPECT_TRUE(theirs.depose());
    EXPECT_FALSE(theirs.leader());
    const Leadership last = theirs.campaign("last");
    EXPECT_FALSE(deposed.valid() || deposed.resign());
}

TEST_F(Elections, CountACampaignOnceWhenItsReplyIsLost) {
    auto& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy).election("primary", lasting);
    ASSERT_FALSE(remote.leader());
    Leadership leadership;
    losing_the_reply(
        proxy, [&] { leadership = remote.campaign("me"); }, [&] { return !!mine.leader(); });
    EXPECT_EQ(mine.leader().value().term, leadership.term());
    EXPECT_TRUE(leadership.resign());
    EXPECT_FALSE(mine.leader());
}

TEST_F(Elections, AreWatchedUntilTheWatcherIsStopped) {
    std::mutex mutex;
    std::vector<std::string> values;
    Background<void> watcher{[&](const std::stop_token& stop) {
        theirs.watch(
            [&](const std::optional<Leader>& leader) {
                const std::scoped_lock lock{mutex};
                values.push_back(leader ? leader->value : "none");
            },
            stop);
    }};
    const auto has_seen = [&](std::size_t count) {
        return eventually([&] {
            const std::scoped_lock lock{mutex};
            return values.size() == count;
        });
    };
    ASSERT_TRUE(has_seen(1));
    Leadership leadership = mine.campaign("me");
    ASSERT_TRUE(has_seen(2));
    leadership.resign();
    ASSERT_TRUE(has_seen(3));
    watcher.stop();
    watcher.get();
    EXPECT_EQ(values, (std::vector<std::string>{"none", "me", "none"}));
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(Elections, PushAChangeToAWatcherWhoAlsoFindsOutIfThatIsLost) {
    auto& proxy = redis.add_proxy();
    auto watcher = look_out(redis.client(proxy).election("primary"), 0);
    ASSERT_TRUE(eventually([&] { return redis.listening_clients() == 1; }));
    proxy.drop_replies(Link::wakeups);
    const auto before = proxy.discarded_bytes();
    const Leadership leadership = mine.campaign("me");
    EXPECT_EQ(watcher.get().value().term, leadership.term());
    EXPECT_TRUE(eventually([&] { return proxy.discarded_bytes() > before + 60; }));
}

TEST_F(Elections, TellAWatcherOfNoChangeOnlyIfTheServerSaysSo) {
    auto& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy, {.request_timeout = 1s}).election("primary");
    Leadership leadership = mine.campaign("me");
    auto watcher = look_out(remote, leadership.term());
    EXPECT_EQ(theirs.await_change_for(20ms, leadership.term()).value().value, "me");
    proxy.refuse();
    EXPECT_FAILS(remote.await_change_for(20ms, leadership.term()), Unavailable);
    leadership.resign();
    proxy.heal();
    EXPECT_FALSE(watcher.get());
}

TEST_F(Elections, RefuseALongValueAndANameThatIsInUseOtherwise) {
    EXPECT_FAILS(mine.campaign(std::string(1025, 'x')), std::invalid_argument);
    const Lease lock = other.mutex("lock").acquire();
    EXPECT_FAILS(client.election("lock").campaign("me"), Misconfigured);
    EXPECT_FAILS(client.election("lock").await_change(0), Misconfigured);
    const Leadership leadership = mine.campaign(std::string(1024, 'x'));
    EXPECT_FAILS(other.mutex("primary").try_acquire(), Misconfigured);
}

} // namespace
} // namespace latchkey::test
