#include "library/fixture.hpp"

#include <array>
#include <atomic>
#include <list>

namespace latchkey::test {
namespace {

constexpr HoldOptions fixed{.lease = 500ms, .renew = false};

bool is_told_of_loss(const Lease& lease) {
    return eventually([&] { return lease.stop_token().stop_requested(); });
}

TEST(Lease, HoldsNothingByDefault) {
    Lease empty;
    EXPECT_FALSE(empty.valid());
    EXPECT_EQ(empty.token(), 0);
    EXPECT_EQ(empty.remaining(), 0s);
    EXPECT_FALSE(empty.stop_token().stop_requested());
    EXPECT_FALSE(empty.release());
}

TEST_P(Hold, MovesWithItsLeaseAndEndsWithIt) {
    auto first = lock.acquire();
    {
        const Lease second = std::move(first);
        first = {};
        EXPECT_TRUE(second.valid());
        EXPECT_TRUE(lock.is_held_by(second));
    }
    EXPECT_TRUE(new_contender().try_acquire_for(patience));
}

TEST_P(Hold, EndsWhenAnotherLeaseIsAssignedOverIt) {
    auto lease = lock.acquire();
    lease = lock_of(redis.client(), lasting, "another").acquire();
    EXPECT_TRUE(new_contender().try_acquire_for(patience));
    EXPECT_TRUE(lease.valid());
}

TEST_P(Hold, IsInvalidButNotLostOnceReleased) {
    auto lease = lock.acquire();
    const auto token = lease.token();
    EXPECT_TRUE(lease.release());
    const auto successor = lock.acquire();
    EXPECT_TRUE(lease.release());
    EXPECT_FALSE(lease.valid());
    EXPECT_EQ(lease.remaining(), 0s);
    EXPECT_EQ(lease.token(), token);
    EXPECT_FALSE(lease.stop_token().stop_requested());
    EXPECT_TRUE(lock.is_held_by(successor));
}

TEST_P(Hold, LastsFifteenSecondsAtATimeByDefault) {
    const auto lease = new_contender({}).acquire();
    EXPECT_LE(lease.remaining(), 15s);
    EXPECT_GT(lease.remaining(), 10s);
}

TEST_P(Hold, RenewsItselfAfterItsHandleAndClientAreGone) {
    auto lease = new_contender(brief).acquire();
    EXPECT_FALSE(lock.try_acquire_for(2 * short_lease));
    EXPECT_TRUE(lease.valid());
    EXPECT_LE(lease.remaining(), short_lease);
    EXPECT_TRUE(lease.release());
}

TEST_P(Hold, CanBeAsShortOrAsLongAsTheLimits) {
    EXPECT_GT(new_contender({.lease = limits::min_lease}).acquire().token(), 0);
    auto lease = new_contender({.lease = limits::max_lease}).acquire();
    EXPECT_GT(lease.remaining(), limits::max_lease * 9 / 10);
    EXPECT_TRUE(lease.release());
}

TEST_P(Hold, IsLostAtItsAgeWhenFixedAndItsLateReleaseHarmsNobody) {
    auto expired = new_contender(fixed).acquire();
    const auto successor = lock.acquire();
    EXPECT_FALSE(expired.valid());
    EXPECT_EQ(expired.remaining(), 0s);
    EXPECT_TRUE(is_told_of_loss(expired));
    EXPECT_GT(successor.token(), expired.token());

    EXPECT_FALSE(expired.release());
    EXPECT_FALSE(expired.release());
    EXPECT_TRUE(successor.valid());
    EXPECT_TRUE(lock.is_held_by(successor));
}

TEST_P(Hold, CountsAFixedLeaseFromItsGrantAndNotFromTheStartOfTheWait) {
    auto lease = lock.acquire();
    auto waiter = enqueue(redis, new_contender({.lease = 2 * short_lease, .renew = false}));
    EXPECT_FALSE(waiter.ends_within(600ms));
    lease.release();
    EXPECT_GT(waiter.get().remaining(), 2 * short_lease - 550ms);
}

TEST_P(Hold, LeavesNoKeyWhenItExpires) {
    const auto lease = new_contender(fixed).acquire();
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

TEST_P(Hold, GivesEachHolderAHigherTokenAcrossThreadsAndClients) {
    const std::array contenders{lock, new_contender(), new_contender({.fair = true})};
    std::atomic<std::uint64_t> last = 0;
    in_parallel(9, [&](int thread) {
        for (int round = 0; round < 100; ++round) {
            const auto lease = contenders.at(static_cast<std::size_t>(thread % 3)).acquire();
            ASSERT_GT(lease.token(), last.exchange(lease.token()));
        }
    });
    EXPECT_LT(last, std::uint64_t{1} << 53U);
}

TEST_P(Hold, IsLostWhenTheServerRestartsEmptyAndTheNextTokenIsHigher) {
    auto lease = new_contender(brief).acquire();
    redis.stop();
    redis.start();
    EXPECT_TRUE(is_told_of_loss(lease));
    EXPECT_FALSE(lease.release());
    EXPECT_GT(lock.acquire().token(), lease.token());
}

TEST_P(Hold, LearnsOnReleaseThatItsKeyWasDeleted) {
    auto lease = lock.acquire();
    redis.delete_objects();
    EXPECT_FALSE(lease.release());
}

TEST_P(Hold, IsRenewedWhileAStopCallbackOfTheSameClientBlocks) {
    const auto client = redis.client();
    const auto kept = lock_of(client, brief).acquire();
    const auto lost = lock_of(client, fixed, "another").acquire();
    std::atomic<bool> blocking = false;
    const std::stop_callback slow{lost.stop_token(), [&] {
                                      blocking = true;
                                      EXPECT_TRUE(eventually([&] { return !blocking; }));
                                  }};
    ASSERT_TRUE(eventually([&] { return blocking.load(); }));
    EXPECT_FALSE(lock.try_acquire_for(2 * short_lease));
    EXPECT_TRUE(kept.valid());
    blocking = false;
}

TEST_P(Hold, CanBeReleasedAndTakenAgainFromItsStopCallback) {
    const auto contender = new_contender(fixed);
    auto lease = contender.acquire();
    std::atomic<bool> taken_again = false;
    const std::stop_callback retake{lease.stop_token(), [&] {
                                        EXPECT_FALSE(lease.release());
                                        taken_again = contender.acquire().valid();
                                    }};
    EXPECT_TRUE(eventually([&] { return taken_again.load(); }));
}

TEST_P(Hold, CanDropTheLastReferenceToItsClientFromItsStopCallback) {
    auto lease = new_contender(fixed).acquire();
    std::atomic<bool> dropped = false;
    const std::stop_callback drop{lease.stop_token(), [&] {
                                      lease = {};
                                      dropped = true;
                                  }};
    EXPECT_TRUE(eventually([&] { return dropped && redis.subscribed_channels() == 0; }));
}

TEST_P(Hold, IsToldOfItsLossWhileManyOtherStopCallbacksBlock) {
    const auto client = redis.client();
    std::atomic<bool> blocking = true;
    std::list<Lease> leases;
    std::list<std::stop_callback<std::function<void()>>> callbacks;
    for (int number = 0; number < 40; ++number) {
        leases.push_back(lock_of(client, fixed, std::to_string(number)).acquire());
        callbacks.emplace_back(leases.back().stop_token(),
                               [&] { EXPECT_TRUE(eventually([&] { return !blocking; })); });
    }
    EXPECT_TRUE(eventually([&] { return leases.back().stop_token().stop_requested(); }, promptly));
    blocking = false;
}

} // namespace
} // namespace latchkey::test
