#include "library/fixture.hpp"
#include "support/forked.hpp"

#include <sys/mman.h>

#include <atomic>

namespace latchkey::test {
namespace {

TEST_P(Hold, StaysWithTheParentWhenItForksAndTheChildExits) {
    auto lease = lock.acquire();
    Forked child{[&] {
        EXPECT_FALSE(lease.valid());
        EXPECT_FALSE(lock.try_acquire());
        EXPECT_FALSE(lease.release());
    }};
    EXPECT_TRUE(child.passed());
    EXPECT_TRUE(Forked{[&] { lease = {}; }}.passed());
    EXPECT_TRUE(throughout(a_while, [&] { return lock.is_held_by(lease); }));
    EXPECT_TRUE(lease.release());
}

TEST_P(Hold, IsRenewedOnBothSidesOfAFork) {
    const auto client = redis.client();
    const auto parents = lock_of(client, brief).acquire();
    Forked child{[&] {
        const auto childs = lock_of(client, brief, "another").acquire();
        EXPECT_EQ(lock_of(client, brief, "another").holders().at(0).pid, ::getpid());
        EXPECT_TRUE(throughout(2 * short_lease, [&] { return childs.valid(); }));
    }};
    EXPECT_TRUE(child.passed());
    EXPECT_TRUE(parents.valid());
}

TEST_P(Hold, ExcludesParentAndChildAfterAForkDuringAWait) {
    constexpr int rounds = 100;
    auto* count = static_cast<std::atomic<int>*>(::mmap(nullptr, sizeof(std::atomic<int>),
                                                        PROT_READ | PROT_WRITE,
                                                        MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    const auto increment = [&] {
        for (int round = 0; round < rounds; ++round) {
            const auto lease = lock.acquire();
            const int seen = *count;
            std::this_thread::sleep_for(100us);
            *count = seen + 1;
        }
    };
    auto blocker = new_contender().acquire();
    auto waiter = enqueue(redis, lock);
    Forked child{increment};
    blocker.release();
    EXPECT_TRUE(waiter.get().valid());
    increment();
    EXPECT_TRUE(child.passed());
    EXPECT_EQ(*count, 2 * rounds);
}

TEST(Mutex, IsNotReenteredByAForkedChildOfItsOwner) {
    const Deployment redis;
    const auto mutex = redis.client().mutex("orders");
    std::unique_lock hold{mutex};
    Forked child{[&] {
        EXPECT_FALSE(mutex.held_by_this_thread());
        hold.unlock(); // as the end of the scope would
        EXPECT_FALSE(mutex.try_lock());
    }};
    EXPECT_TRUE(child.passed());
    EXPECT_TRUE(mutex.held_by_this_thread());
    EXPECT_FALSE(redis.client().mutex("orders").try_acquire());
}

TEST(Latch, CountsDownForEachSideOfAFork) {
    const Deployment redis;
    const auto latch = redis.client().latch("import", 4);
    latch.count_down();
    auto waiter = enqueue(redis, latch);
    EXPECT_TRUE(Forked{[&] { latch.count_down(); }}.passed());
    EXPECT_TRUE(Forked{[&] { latch.count_down(); }}.passed());
    EXPECT_EQ(latch.count(), 1);
    latch.count_down();
    EXPECT_NO_THROW(waiter.get());
}

TEST(Barrier, TakesAForkedChildForAnotherParty) {
    const Deployment redis;
    const auto barrier = redis.client().barrier("step", 2);
    auto parent = enqueue(redis, barrier);
    EXPECT_TRUE(Forked{[] {}}.passed());
    Forked child{[&] { EXPECT_EQ(barrier.arrive_and_wait(), (Arrival{0, 0})); }};
    EXPECT_EQ(parent.get(), (Arrival{0, 1}));
    EXPECT_TRUE(child.passed());
}

} // namespace
} // namespace latchkey::test
