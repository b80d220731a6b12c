#include "library/throng.hpp"

#include <algorithm>
#include <memory>

namespace latchkey::test {
namespace {

class LatchThrong : public WithThrong {
protected:
    /// Returns once the server has them all, as a client's requests are answered in order.
    [[nodiscard]] std::unique_ptr<Throng<bool>> gather() const {
        const auto theirs = remote.latch("import");
        auto throng =
            std::make_unique<Throng<bool>>([&](int) { return theirs.async_wait_for(long_lease); });
        static_cast<void>(theirs.armed_count());
        return throng;
    }

    Latch latch = local.latch("import", 1);
};

TEST_F(LatchThrong, PassesThoughTheLatchIsArmedAgainAndCancelledBeforeItHears) {
    const auto throng = gather();
    proxy.refuse();
    latch.count_down();
    latch.try_set_count(1);
    latch.cancel();
    proxy.heal();
    EXPECT_EQ(std::ranges::count(throng->get_all(), true), throng_size);
}

TEST_F(LatchThrong, DoesNotShareItsVerdictWithThoseWhoWaitForTheNextRound) {
    const auto earlier = gather();
    proxy.swallow(Link::wakeups);
    latch.count_down();
    latch.try_set_count(1);
    const auto later = gather();
    proxy.heal();
    EXPECT_EQ(std::ranges::count(earlier->get_all(), true), throng_size);
    latch.cancel();
    later->expect_broken("cancel");
}

TEST_F(LatchThrong, IsBrokenWhenTheLatchExpires) {
    const auto throng = gather();
    local.latch("import", 1, {.ttl = a_while}).create();
    throng->expect_broken("expired");
}

} // namespace
} // namespace latchkey::test
