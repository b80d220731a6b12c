#include "library/throng.hpp"

#include <memory>
#include <optional>
#include <set>

namespace latchkey::test {
namespace {

class BarrierThrong : public WithThrong {
protected:
    /// Their ids are their numbers. Returns once the barrier counts them.
    [[nodiscard]] std::unique_ptr<Throng<Arrival>> gather(const BarrierOptions& options = {
                                                              .lease = long_lease}) const {
        const auto theirs = remote.barrier("step", options);
        auto throng = std::make_unique<Throng<Arrival>>(
            [&](int each) { return theirs.async_arrive_and_wait({.id = std::to_string(each)}); });
        EXPECT_TRUE(eventually([&] { return theirs.waiting() == throng_size; }));
        return throng;
    }

    Barrier create(std::int64_t parties, const BarrierOptions& options = {}) {
        auto barrier = local.barrier("step", parties, options);
        barrier.create();
        return barrier;
    }

    /// Behind a throng that is cut off, one more party dies, and no call finds that out.
    void add_dead_party(OnLeave on_leave) {
        const auto theirs = remote.barrier("step", {.on_leave = on_leave, .lease = throng_lease});
        dead_party_.emplace([&](int) { return theirs.async_arrive_and_wait(); }, 1);
        ASSERT_TRUE(eventually([&] { return theirs.waiting() == throng_size + 1; }));
        kill_remote_parties();
    }

private:
    std::optional<Throng<Arrival>> dead_party_;
};

TEST_F(BarrierThrong, PassesInOrderThoughTheLastToArriveHasNoTimeAndTheBarrierIsThenCancelled) {
    const auto barrier = create(throng_size + 1);
    const auto throng = gather();
    proxy.refuse();
    EXPECT_EQ(barrier.arrive_and_wait_for(0s), (Arrival{0, 0}));
    const Party restarted{.id = std::to_string(throng_size - 1), .generation = 0};
    EXPECT_EQ(barrier.arrive_and_wait(restarted), (Arrival{0, 1}));
    barrier.cancel();
    proxy.heal();
    for (int party = 0; party < throng_size; ++party) {
        ASSERT_EQ(throng->get(party), (Arrival{0, throng_size - party}));
    }
}

TEST_F(BarrierThrong, FillsEachSeatOnceWhenSeveralGenerationsArriveDuringAnAction) {
    constexpr int parties = throng_size / 2;
    const auto barrier = create(parties);
    const Throng<Arrival> first{[&](int) { return barrier.async_arrive_and_wait(); }, parties - 1};
    ASSERT_TRUE(eventually([&] { return barrier.waiting() == parties - 1; }));
    std::unique_ptr<Throng<Arrival>> later;
    local.barrier("step", {.action = [&] { later = gather(); }}).arrive_and_wait();
    for (int party = 0; party < throng_size; ++party) {
        ASSERT_EQ(later->get(party),
                  (Arrival{1 + (party / parties), parties - 1 - (party % parties)}));
    }
}

TEST_F(BarrierThrong, FillsEachSeatOnceWhenSeveralGenerationsArriveAtOnce) {
    const auto barrier = create(throng_size / 2, {.lease = long_lease});
    Throng<Arrival> throng{[&](int) { return barrier.async_arrive_and_wait(); }, 2 * throng_size};
    std::set<std::int64_t> seats;
    for (const Arrival& arrival : throng.get_all()) {
        seats.insert((arrival.generation * throng_size / 2) + arrival.index);
    }
    EXPECT_EQ(seats.size(), 2 * throng_size);
    EXPECT_EQ(*seats.rbegin(), (2 * throng_size) - 1);
}

TEST_F(BarrierThrong, IsBrokenByAResetThoughTheNextGenerationPassesBeforeItHears) {
    const auto barrier = create(throng_size + 1);
    const auto throng = gather();
    proxy.refuse();
    barrier.reset();
    Throng<Arrival> next{[&](int) { return barrier.async_arrive_and_wait(); }, throng_size + 1};
    EXPECT_EQ(next.get(0).generation, 1);
    proxy.heal();
    throng->expect_broken("reset");
}

TEST_F(BarrierThrong, IsBrokenWhenTheActionThrows) {
    const auto barrier = create(throng_size + 1, {.action = [] { throw std::domain_error{"no"}; }});
    const auto throng = gather();
    EXPECT_THROW(barrier.arrive_and_wait(), std::domain_error);
    throng->expect_broken("action");
}

TEST_F(BarrierThrong, PassesThoughAPartyIsStoppedJustAfterTheLastHasArrived) {
    const auto barrier = create(throng_size + 2);
    const auto throng = gather();
    const auto arrive = [&](int) { return barrier.async_arrive_and_wait(); };
    const Throng<Arrival> stopped{arrive, 1};
    Throng<Arrival> last{arrive, 1};
    stopped.stop();
    EXPECT_EQ(last.get(0), (Arrival{0, 0}));
    EXPECT_EQ(throng->get(0), (Arrival{0, throng_size + 1}));
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST_F(BarrierThrong, IsBrokenByADeadPartyAtItsEnd) {
    const auto barrier = create(throng_size + 2);
    const auto throng = gather();
    add_dead_party(OnLeave::break_all);
    EXPECT_THROW(barrier.arrive_and_wait(), Broken);
    proxy.heal();
    throng->expect_broken("died");
}

TEST_F(BarrierThrong, DoesNotCountADeadPartyAtItsEnd) {
    const auto barrier = create(throng_size + 2, {.on_leave = OnLeave::withdraw});
    const auto throng = gather();
    add_dead_party(OnLeave::withdraw);
    EXPECT_EQ(barrier.arrive_and_wait_for(0s), std::nullopt);
    EXPECT_EQ(barrier.waiting(), throng_size);
}

TEST_F(BarrierThrong, IsUncountedAtOnceWhenAllOfItDies) {
    const auto barrier = create(throng_size + 1, {.on_leave = OnLeave::withdraw});
    const auto throng = gather({.lease = throng_lease});
    kill_remote_parties();
    EXPECT_EQ(barrier.waiting(), 0);
}

TEST_F(BarrierThrong, StaysCountedWhenAllOfItDiesAndIsKept) {
    const auto barrier = create(throng_size + 1, {.on_leave = OnLeave::keep});
    const auto throng = gather({.lease = throng_lease});
    kill_remote_parties();
    EXPECT_EQ(barrier.arrive_and_wait_for(0s), (Arrival{0, 0}));
    EXPECT_EQ(barrier.waiting(), 0);
}

} // namespace
} // namespace latchkey::test
