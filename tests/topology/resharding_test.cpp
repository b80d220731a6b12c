#include "topology/fixture.hpp"

#include <atomic>

namespace latchkey::test {
namespace {

// Where the slot's move is left for longer than a lease.
const std::string at_once = "AtOnce";
const std::string before_the_keys = "HaltedBeforeTheKeysMove";
const std::string after_the_keys = "HaltedAfterTheKeysMoved";

class Resharding : public ::testing::TestWithParam<std::string> {
protected:
    /// `meanwhile` runs while the slot is half moved.
    void move_slot(const std::function<void()>& meanwhile = [] {}) {
        auto move = redis.begin_move(slot);
        if (GetParam() == after_the_keys) {
            EXPECT_GT(move.move_keys(), 0);
        }
        meanwhile();
        if (GetParam() != at_once) {
            std::this_thread::sleep_for(3 * brief.lease.value() / 2);
        }
        move.finish();
    }

    [[nodiscard]] Node& owner() { return redis.owner_of(slot); }

    Cluster redis{{.failure_timeout = never_fails}};
    std::string name = "orders";
    int slot = Cluster::slot_of(key_of(name));
    Client one{redis.url()};
    Client other{redis.url()};
};

INSTANTIATE_TEST_SUITE_P(, Resharding, ::testing::Values(at_once, before_the_keys, after_the_keys),
                         [](const auto& pace) { return pace.param; });

TEST_P(Resharding, KeepsAHoldAndItsWaiter) {
    auto lease = one.mutex(name, brief).acquire();
    auto waiter = enqueue(owner(), other.mutex(name, brief));
    move_slot();
    EXPECT_TRUE(stores(owner(), name));
    EXPECT_TRUE(is_renewed(lease));
    EXPECT_FALSE(waiter.ends_within(0s));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST_P(Resharding, KeepsALoneHoldFromANewcomer) {
    auto lease = one.mutex(name, brief).acquire();
    std::optional<Background<Lease>> newcomer;
    move_slot([&] { newcomer = start_acquire(other.mutex(name)); });
    EXPECT_FALSE(newcomer->ends_within(a_recheck));
    EXPECT_TRUE(lease.release());
    EXPECT_GT(newcomer->get().token(), lease.token());
}

TEST_P(Resharding, HandsOverALockThatIsReleasedMeanwhile) {
    auto lease = one.mutex(name, lasting).acquire();
    const auto token = lease.token();
    auto waiter = enqueue(owner(), other.mutex(name, brief));
    move_slot([&] { lease = {}; });
    const auto next = waiter.get();
    EXPECT_GT(next.token(), token);
    EXPECT_TRUE(is_renewed(next));
}

TEST_P(Resharding, GrantsAFreeLockOnceAndWithAHigherToken) {
    auto first = one.mutex(name).acquire();
    first.release();
    std::vector<Background<Lease>> rivals;
    move_slot([&] {
        rivals.push_back(start_acquire(one.mutex(name)));
        rivals.push_back(start_acquire(other.mutex(name)));
    });
    ASSERT_TRUE(eventually([&] { return rivals[0].ends_within(0s) || rivals[1].ends_within(0s); }));
    const std::size_t winner = rivals[0].ends_within(0s) ? 0 : 1;
    EXPECT_FALSE(rivals[1 - winner].ends_within(a_recheck));
    const auto token = rivals[winner].get().token();
    EXPECT_GT(token, first.token());
    EXPECT_GT(rivals[1 - winner].get().token(), token);
}

TEST_P(Resharding, KeepsALatchAndCountsOnce) {
    const auto latch = one.latch(name, 3);
    auto waiter = enqueue(owner(), other.latch(name, 3));
    latch.count_down();
    std::optional<Background<void>> counter;
    move_slot([&] { counter.emplace([&](const std::stop_token&) { latch.count_down(); }); });
    counter->get();
    EXPECT_EQ(latch.count(), 1);
    EXPECT_FALSE(waiter.ends_within(0s));
    latch.count_down();
    EXPECT_NO_THROW(waiter.get());
}

TEST_P(Resharding, KeepsAPartyAtItsBarrier) {
    auto party = enqueue(owner(), other.barrier(name, 2, {.lease = brief.lease}));
    move_slot();
    EXPECT_FALSE(party.ends_within(a_recheck));
    EXPECT_EQ(one.barrier(name, 2).arrive_and_wait().index, 0);
    EXPECT_EQ(party.get().index, 1);
}

// The waiter's lease is long enough for a line in the mutex's text, and soon too short for a
// hand-over from there.
TEST(MovingSlot, LetsAHolderReleaseWhoseWaiterCannotBeHandedTheLock) {
    Cluster redis{{.failure_timeout = never_fails}};
    const auto key = key_of("orders");
    // A waiter that has just subscribed asks again, which would end the text.
    const auto rival = Client{redis.url()}.mutex("orders", {.lease = 2050ms});
    EXPECT_TRUE(rival.acquire().release());
    ASSERT_TRUE(eventually(
        [&] { return !redis.primary(key).command({"PUBSUB", "SHARDCHANNELS"}).elements.empty(); }));
    EXPECT_TRUE(rival.acquire().release());
    auto lease = Client{redis.url()}.mutex("orders", lasting).acquire();
    auto waiter = enqueue(redis.primary(key), rival);
    auto move = redis.begin_move(Cluster::slot_of(key));
    std::this_thread::sleep_for(60ms);
    Background<bool> release{[&](const std::stop_token&) { return lease.release(); }};
    EXPECT_TRUE(release.ends_within(3s));
    move.finish();
    EXPECT_GT(waiter.get().token(), lease.token());
}

TEST(MovedSlot, GetsItsWaitersSubscribedOnTheNewShard) {
    Cluster redis{{.failure_timeout = never_fails}};
    const auto key = key_of("orders");
    const auto lease = Client{redis.url()}.mutex("orders", lasting).acquire();
    const auto waiter = enqueue(redis.primary(key), Client{redis.url()}.mutex("orders", lasting));
    redis.begin_move(Cluster::slot_of(key)).finish();
    EXPECT_TRUE(eventually([&] {
        return redis.primary(key).command({"PUBSUB", "SHARDCHANNELS"}).elements.size() == 2;
    }));
}

TEST(MovedSlot, LosesNoUpdateWhileItGoesRoundKeyByKey) {
    Cluster redis{{.failure_timeout = never_fails}};
    std::atomic<int> inside = 0;
    std::atomic<int> holds = 0;
    std::atomic<std::uint64_t> last_token = 0;
    std::vector<Background<void>> workers;
    workers.reserve(3);
    for (int count = 0; count < 3; ++count) {
        workers.emplace_back([&, client = Client{redis.url()}](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                const auto lease = client.mutex("orders", lasting).acquire(stop);
                EXPECT_EQ(++inside, 1);
                EXPECT_GT(lease.token(), last_token.exchange(lease.token()));
                std::this_thread::sleep_for(2ms);
                --inside;
                ++holds;
            }
        });
    }
    for (int round = 0; round < 12; ++round) {
        const int before = holds;
        ASSERT_TRUE(eventually([&] { return holds > before + 5; }));
        auto move = redis.begin_move(Cluster::slot_of(key_of("orders")));
        while (move.move_keys(1) > 0) {
            std::this_thread::sleep_for(30ms);
        }
        move.finish();
        redis.await_healthy();
    }
}

} // namespace
} // namespace latchkey::test
