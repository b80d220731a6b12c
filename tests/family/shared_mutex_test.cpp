#include "family/fixture.hpp"

#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace latchkey::test {
namespace {

class SharedLock : public Family {
protected:
    SharedMutex mine = client.shared_mutex("catalog", lasting);
    SharedMutex theirs = other.shared_mutex("catalog", lasting);
};

TEST_F(SharedLock, AdmitsManyReadersOrOneWriterWithRisingTokens) {
    Lease first = mine.acquire_shared();
    Lease second = theirs.acquire_shared();
    EXPECT_GT(second.token(), first.token());
    EXPECT_TRUE(mine.is_locked());
    EXPECT_EQ(std::ranges::count(mine.holders(), true, &Holder::shared), 2);
    EXPECT_TRUE(first.release());
    EXPECT_FALSE(other.mutex("catalog").try_acquire());
    EXPECT_TRUE(second.release());

    Lease writer = other.mutex("catalog").acquire();
    EXPECT_GT(writer.token(), second.token());
    EXPECT_FALSE(mine.try_acquire_shared());
    EXPECT_FALSE(mine.try_acquire_shared_for(20ms));
    EXPECT_FALSE(mine.holders().at(0).shared);
    writer.release();
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(SharedLock, ServesInOrderSoThatNeitherSideStarves) {
    mine = client.shared_mutex("catalog", in_order);
    theirs = other.shared_mutex("catalog", in_order);
    Lease reader = mine.acquire_shared();
    auto writer = queue_for(theirs);
    EXPECT_FALSE(mine.try_acquire_shared());
    auto late_one = queue_for(mine.shared_side());
    auto late_two = queue_for(theirs.shared_side());
    auto last_writer = queue_for(mine);

    reader.release();
    Lease written = writer.get();
    EXPECT_FALSE(late_one.ends_within(a_while));
    written.release();
    {
        const Lease one = late_one.get();
        const Lease two = late_two.get();
        EXPECT_EQ(mine.holders().size(), 2);
    }
    EXPECT_TRUE(last_writer.get().valid());
}

TEST_F(SharedLock, AdmitsTheReadersBehindAWriterThatGivesUpOrIsKilled) {
    const Lease reader = mine.acquire_shared();
    auto writer = queue_for(theirs);
    EXPECT_TRUE(eventually([&] { return !mine.try_acquire_shared(); }));
    auto behind = queue_for(mine.shared_side());
    writer.stop();
    EXPECT_TRUE(behind.get().valid());

    ASSERT_TRUE(eventually([&] { return mine.holders().size() == 1; }));
    auto doomed =
        process_with([](const Client& own) { return own.mutex("catalog", lasting).acquire(); });
    doomed.reset();
    EXPECT_TRUE(mine.try_acquire_shared_for(patience));
}

TEST_F(SharedLock, DoesNotLetALivingReaderKeepAKilledOneAlive) {
    Lease living = client.shared_mutex("catalog", brief).acquire_shared();
    auto doomed = process_with(
        [](const Client& own) { return own.shared_mutex("catalog", brief).acquire_shared(); });
    doomed.reset();
    ASSERT_TRUE(eventually([&] { return mine.holders().size() == 1; }));
    EXPECT_FALSE(theirs.try_acquire());
    EXPECT_TRUE(living.release());
    EXPECT_TRUE(theirs.try_acquire());
}

TEST_F(SharedLock, TellsAReaderThatIsCutOffBeforeAWriterEnters) {
    auto& proxy = redis.add_proxy();
    const Lease reader = redis.client(proxy).shared_mutex("catalog", wide_margin).acquire_shared();
    const std::stop_token lost = reader.stop_token();
    proxy.swallow();
    const Lease writer = theirs.acquire();
    EXPECT_TRUE(lost.stop_requested());
    EXPECT_FALSE(reader.valid());
    proxy.heal();
}

TEST_F(SharedLock, CountsAReaderOnceWhenItsRepliesAreLost) {
    auto& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy).shared_mutex("catalog", lasting);
    const Lease neighbour = mine.acquire_shared();
    ASSERT_TRUE(remote.is_locked());
    const auto readers_are = [&](std::size_t count) {
        return [this, count] { return mine.holders().size() == count; };
    };
    Lease lease;
    losing_the_reply(proxy, [&] { lease = remote.acquire_shared(); }, readers_are(2));
    EXPECT_TRUE(readers_are(2)());
    losing_the_reply(proxy, [&] { EXPECT_TRUE(lease.release()); }, readers_are(1));
    EXPECT_EQ(mine.holders().at(0).token, neighbour.token());
}

TEST_F(SharedLock, IsForcedFromAllItsReaders) {
    const Lease one = mine.acquire_shared();
    const Lease two = theirs.acquire_shared();
    EXPECT_TRUE(mine.force_unlock());
    const Lease writer = mine.acquire();
    EXPECT_FALSE(one.valid() || two.valid());
}

TEST_F(SharedLock, DowngradesALeaseWithNoWriterInBetween) {
    Lease lease = mine.acquire();
    auto reader = queue_for(theirs.shared_side());
    auto writer = queue_for(theirs);
    mine.downgrade(lease);
    mine.downgrade(lease);
    EXPECT_TRUE(reader.get().release());
    EXPECT_FALSE(writer.ends_within(a_while));
    EXPECT_EQ(mine.holders().at(0).token, lease.token());
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(writer.get().valid());
}

TEST_F(SharedLock, DeliversADowngradeThatWasMadeWhileTheLinkWasDown) {
    auto& proxy = redis.add_proxy();
    const auto remote = redis.client(proxy).shared_mutex("catalog", lasting);
    Lease lease = remote.acquire();
    proxy.refuse();
    remote.downgrade(lease);
    EXPECT_FALSE(theirs.try_acquire_shared());
    proxy.heal();
    EXPECT_TRUE(theirs.try_acquire_shared_for(patience));
    EXPECT_TRUE(lease.release());
}

TEST_F(SharedLock, RefusesToDowngradeAnotherObjectsLease) {
    std::array leases{Lease{}, client.mutex("else").acquire(), client.semaphore("s", 2).acquire(),
                      theirs.acquire(), client.multi_lock({"a", "b"}).acquire()};
    for (Lease& lease : leases) {
        EXPECT_THROW(mine.downgrade(lease), std::invalid_argument);
    }
    EXPECT_FALSE(mine.try_acquire_shared());
}

TEST_F(SharedLock, DowngradesWhenAWriterThatAlsoReadsUnlocks) {
    std::unique_lock writing{mine};
    std::shared_lock reading{mine};
    EXPECT_FALSE(theirs.try_acquire_shared());
    writing.unlock();
    EXPECT_TRUE(theirs.try_acquire_shared_for(patience));
    EXPECT_FALSE(theirs.try_acquire());
    EXPECT_FALSE(mine.held_by_this_thread());
    EXPECT_TRUE(mine.shared_side().held_by_this_thread());
    reading.unlock();
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(SharedLock, LetsAReaderReenterPastAWaitingWriterButNotUpgrade) {
    std::shared_lock reading{mine, patience};
    auto writer = queue_for(theirs);
    EXPECT_TRUE(std::shared_lock(mine, std::try_to_lock).owns_lock());
    EXPECT_TRUE(mentions(message_of<Misuse>([&] { client.mutex("catalog").lock(); }), "upgrade"));
    EXPECT_FALSE(mine.try_lock());
    EXPECT_FAILS(mine.acquire(), Misuse);
    EXPECT_FAILS(mine.acquire_shared(), Misuse);
    EXPECT_THROW(mine.unlock(), Misuse);
    reading.unlock();
    EXPECT_THROW(mine.unlock_shared(), Misuse);
    EXPECT_TRUE(writer.get().valid());
}

TEST_F(SharedLock, GuardsCallsOnEitherSide) {
    const auto read = guarded(mine.shared_side(), 0s, [](const Lease& own) { return own.token(); });
    const auto write = guarded(mine, 0s, [&](const Lease& own) { return read() == own.token(); });
    Lease reader = theirs.acquire_shared();
    EXPECT_TRUE(read());
    EXPECT_EQ(write(), std::nullopt);
    reader.release();
    EXPECT_EQ(write(), true);
}

// Writers of one client pass a grant among themselves, which must end at a downgrade.
TEST_F(SharedLock, NeverHasAWriterBesideAnyoneElseAmongManyThreads) {
    constexpr int writer = 1000;
    std::atomic<int> inside = 0;
    in_parallel(6, [&](int thread) {
        const SharedMutex& lock = thread < 4 ? mine : theirs;
        for (int round = 0; round < 40; ++round) {
            const bool writes = (round + thread) % 3 != 0;
            Lease lease = writes ? lock.acquire() : lock.acquire_shared();
            if (writes) {
                EXPECT_EQ(inside.fetch_add(writer), 0);
                std::this_thread::yield();
                inside -= writer;
                if (round % 4 != 0) {
                    continue;
                }
                lock.downgrade(lease);
            }
            EXPECT_LT(++inside, writer);
            std::this_thread::sleep_for(1ms);
            EXPECT_LT(--inside, writer);
        }
    });
    EXPECT_TRUE(leaves_nothing());
}

} // namespace
} // namespace latchkey::test
