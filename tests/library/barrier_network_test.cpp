#include "library/fixture.hpp"

namespace latchkey::test {
namespace {

/// A barrier of two, one of whose parties is behind a proxy.
class RemoteParty : public ::testing::Test {
protected:
    [[nodiscard]] Barrier remote(std::chrono::milliseconds lease = long_lease) const {
        return client.barrier("step", 2, {.lease = lease});
    }

    void pass_a_generation_without_it() const {
        auto first = start_arrival(barrier);
        barrier.arrive_and_wait();
        first.get();
    }

    Deployment redis;
    Proxy& proxy = redis.add_proxy();
    Client client = warm_client(redis, proxy, {.request_timeout = 1s});
    Barrier barrier = redis.client().barrier("step", 2);
};

TEST_F(RemoteParty, KeepsItsPlaceForSeveralLeases) {
    auto party = enqueue(redis, remote(short_lease));
    EXPECT_FALSE(party.ends_within(3 * short_lease));
    barrier.arrive_and_wait();
    EXPECT_EQ(party.get(), (Arrival{0, 1}));
}

TEST_F(RemoteParty, KeepsWaitingAfterAReconnectAndAStrayMessage) {
    auto party = enqueue(redis, remote());
    proxy.cut();
    ASSERT_TRUE(eventually([&] { return proxy.open_connections(Link::wakeups) > 0; }));
    EXPECT_FALSE(party.ends_within(a_while));
    redis.send_stray_messages();
    EXPECT_FALSE(party.ends_within(a_while));
    EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0}));
    EXPECT_EQ(party.get(), (Arrival{0, 1}));
}

TEST_F(RemoteParty, PassesWithoutSpinningWhileItsWakeUpsAreRefused) {
    auto party = enqueue(redis, remote());
    const auto requests = proxy.requests();
    proxy.refuse(Link::wakeups);
    EXPECT_FALSE(party.ends_within(a_recheck));
    EXPECT_LT(proxy.requests() - requests, 60 * redis.primaries());
    barrier.arrive_and_wait();
    EXPECT_TRUE(party.ends_within(promptly));
    EXPECT_EQ(party.get(), (Arrival{0, 1}));
}

TEST_F(RemoteParty, LearnsThatItPassedThoughLaterGenerationsPassedAndBroke) {
    auto party = enqueue(redis, remote());
    proxy.refuse();
    barrier.arrive_and_wait();
    pass_a_generation_without_it();
    barrier.cancel();
    barrier.reset();
    proxy.heal();
    EXPECT_EQ(party.get(), (Arrival{0, 1}));
}

TEST_F(RemoteParty, IsNotToldThatItPassedWhenItsGenerationWasResetAndTheNextPassed) {
    auto party = enqueue(redis, remote());
    proxy.refuse();
    barrier.reset();
    pass_a_generation_without_it();
    proxy.heal();
    EXPECT_THROW(party.get(), Broken);
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST_F(RemoteParty, IsNotToldThatItPassedWhenANewBarrierReusedItsGenerationsNumber) {
    auto party = enqueue(redis, remote());
    proxy.refuse();
    barrier.cancel();
    barrier.create();
    pass_a_generation_without_it();
    proxy.heal();
    EXPECT_THROW(party.get(), Broken);
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST_F(RemoteParty, IsNotCountedAgainAfterItWasCutOffForLongerThanItsLease) {
    // It never learns that its arrival was counted, so it has to send that again.
    proxy.drop_replies();
    auto party = start_arrival(remote(short_lease));
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
    proxy.refuse();
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
    barrier.reset();
    pass_a_generation_without_it();
    proxy.heal();
    EXPECT_THROW(party.get(), Broken);
    client.ping();
    EXPECT_EQ(barrier.waiting(), 0);
    EXPECT_NO_THROW(pass_a_generation_without_it());
}

TEST_F(RemoteParty, GetsItsVerdictWhenItsRequestToLeaveCameTooLate) {
    Background<bool> party{
        [&](const std::stop_token&) { return remote().arrive_and_wait_for(1s).has_value(); }};
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
    proxy.swallow(Link::wakeups);
    const bool last_passed = [&] {
        try {
            std::this_thread::sleep_for(800ms); // past its last re-check
            return barrier.arrive_and_wait_for(patience).has_value();
        } catch (const Broken&) {
            return false;
        }
    }();
    EXPECT_EQ(party.get(), last_passed);
}

TEST_F(RemoteParty, IsUnavailableAndNotTimedOutWhenItsTimeEndsInAnOutage) {
    Background<bool> party{
        [&](const std::stop_token&) { return remote().arrive_and_wait_for(2s).has_value(); }};
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == 1; }));
    proxy.refuse();
    EXPECT_THROW(party.get(), Unavailable);
    proxy.heal();
    EXPECT_TRUE(eventually([&] { return barrier.waiting() == 0; }));
}

TEST_F(RemoteParty, LosesTheActionsLeaseBeforeTheOthersAreBroken) {
    auto first = enqueue(redis, barrier);
    const auto action = [&](const Lease& lease) {
        proxy.swallow();
        EXPECT_THROW(first.get(), Broken);
        EXPECT_FALSE(lease.valid());
        EXPECT_TRUE(lease.stop_token().stop_requested());
        proxy.heal();
    };
    EXPECT_THROW(
        client.barrier("step", 2, {.action = action, .lease = wide_margin.lease}).arrive_and_wait(),
        Broken);
}

TEST_F(RemoteParty, IsBrokenWhenTheBarrierVanishes) {
    auto party = enqueue(redis, remote());
    client.ping(); // replies come in order, so the party knows that it was counted
    redis.delete_objects();
    EXPECT_THROW(party.get(), Broken);
    EXPECT_EQ(barrier.waiting(), 0);
}

} // namespace
} // namespace latchkey::test
