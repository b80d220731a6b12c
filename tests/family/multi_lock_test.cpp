#include "family/fixture.hpp"

#include "redis/keyspace.hpp"

#include <atomic>
#include <future>
#include <mutex>

namespace latchkey::test {
namespace {

class ManyLocks : public Family {
protected:
    [[nodiscard]] std::ptrdiff_t locked_names() const {
        return std::ranges::count_if(
            names, [&](const std::string& name) { return other.mutex(name).is_locked(); });
    }

    /// Returns once it has all but the last name, which someone else must hold.
    [[nodiscard]] Background<Lease> await_last(const MultiLock& lock) const {
        auto waiter = start(lock);
        EXPECT_TRUE(eventually([&] { return locked_names() == 4; }));
        return waiter;
    }

    /// On a cluster they are on more than one shard.
    const std::vector<std::string> names{"d", "b", "a", "c"};
    MultiLock all = client.multi_lock(names, lasting);
};

TEST_F(ManyLocks, HoldsEveryNameUnderOneLease) {
    const MultiLock repeated = client.multi_lock({"d", "b", "a", "c", "b"});
    EXPECT_EQ(repeated.names(), (std::vector<std::string>{"a", "b", "c", "d"}));
    Lease lease = repeated.acquire();
    EXPECT_TRUE(lease.valid());
    EXPECT_EQ(locked_names(), 4);
    EXPECT_TRUE(lease.release());
    EXPECT_TRUE(lease.release());
    EXPECT_FALSE(lease.valid() || lease.stop_token().stop_requested());
    EXPECT_EQ(redis.stored_objects(), 0);
}

TEST_F(ManyLocks, TakesNoneIfOneIsBusyOrOfAnotherKindOrItIsStopped) {
    Lease last = other.shared_mutex("d").acquire_shared();
    EXPECT_FALSE(all.try_acquire());
    EXPECT_EQ(redis.stored_objects(), 1);
    EXPECT_FALSE(all.try_acquire_for(20ms));
    EXPECT_EQ(redis.stored_objects(), 1);

    auto waiter = await_last(all);
    waiter.stop();
    EXPECT_FAILS(waiter.get(), Stopped);
    last.release();
    EXPECT_TRUE(leaves_nothing());

    last = other.semaphore("d", 2).acquire();
    EXPECT_FAILS(all.acquire(), Misconfigured);
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 1; }));
}

TEST_F(ManyLocks, RefusesNoNamesOrABadOne) {
    EXPECT_FAILS(client.multi_lock({}), std::invalid_argument);
    EXPECT_FAILS(client.multi_lock({"a", ""}), std::invalid_argument);
    EXPECT_FAILS(client.multi_lock({"a"}, {.lease = 1ms}), std::invalid_argument);
}

TEST_F(ManyLocks, HasOneDeadlineForAllItsNames) {
    // With a timeout apiece, it would get each of them in time.
    std::vector<Lease> blockers;
    for (const std::string& name : all.names()) {
        blockers.push_back(other.mutex(name, lasting).acquire());
    }
    Background<bool> waiter{
        [&](const std::stop_token&) { return all.try_acquire_for(2 * a_while).has_value(); }};
    ASSERT_TRUE(
        eventually([&] { return redis.listening_clients() == 2 || waiter.ends_within(0s); }));
    for (Lease& blocker : blockers) {
        if (!waiter.ends_within(3 * a_while / 2)) {
            blocker.release();
        }
    }
    EXPECT_FALSE(waiter.get());
}

TEST_F(ManyLocks, NeverDeadlocksOrOverlapsWhateverTheOrder) {
    const std::array<std::vector<std::string>, 4> lists{
        {{"a", "b", "c"}, {"c", "b", "a"}, {"d", "c", "b"}, {"b", "d"}}};
    std::atomic<int> inside = 0;
    std::atomic<std::uint64_t> last_token = 0;
    in_parallel(4, [&](int thread) {
        const auto lock =
            (thread % 2 == 0 ? client : other).multi_lock(lists.at(static_cast<unsigned>(thread)));
        for (int round = 0; round < 25; ++round) {
            const std::scoped_lock hold{lock};
            EXPECT_EQ(++inside, 1);
            const std::uint64_t token = lock.current_lease().token();
            EXPECT_LT(last_token.exchange(token), token);
            --inside;
        }
    });
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(ManyLocks, HasATokenThatCountsForEachNameThoughOneShardIsAhead) {
    const auto ahead = other.mutex("b").acquire().token() + 3'600'000'000U;
    const bool clustered = redis.primaries() > 1;
    const std::string ledger =
        clustered ? redis::ledger_key("latchkey", redis::object_key("latchkey", "b").bucket)
                  : redis::ledger_key("latchkey");
    redis.command({"EVAL", "redis.pcall('HSET', ARGV[1], 'token', ARGV[2])", "0", ledger,
                   std::to_string(ahead)});
    const std::uint64_t token = all.acquire().token();
    EXPECT_GT(token, ahead);
    for (const std::string& name : names) {
        EXPECT_GT(other.mutex(name).acquire().token(), token) << name;
    }
}

TEST_F(ManyLocks, IsLostWithAnyNameAndKeepsAllUntilItsCallbacksReturn) {
    Lease lease = all.acquire();
    std::promise<void> go_on;
    const std::stop_callback on_loss{lease.stop_token(),
                                     [told = go_on.get_future()] { told.wait_for(patience); }};
    other.mutex("b").force_unlock();
    EXPECT_TRUE(eventually([&] { return lease.stop_token().stop_requested(); }));
    EXPECT_FALSE(lease.valid());
    other.mutex("d").force_unlock();
    EXPECT_TRUE(throughout(a_while, [&] { return locked_names() == 4; }));
    go_on.set_value();
    EXPECT_TRUE(leaves_nothing());
    EXPECT_FALSE(lease.release());
}

TEST_F(ManyLocks, StartsOverIfANameIsLostWhileItWaitsForAnother) {
    Lease last = other.mutex("d", lasting).acquire();
    auto waiter = await_last(all);
    // Queued beforehand, or the waiter could take the name back, and this would wait for ever.
    auto rival = enqueue(redis, Exclusive{"Mutex", other, "a", in_order});
    other.mutex("a").force_unlock();
    Lease first = rival.get();
    last.release();
    EXPECT_TRUE(eventually([&] { return locked_names() == 1; }));
    EXPECT_FALSE(waiter.ends_within(0s));
    first.release();
    const Lease lease = waiter.get();
    EXPECT_GT(lease.token(), first.token());
    EXPECT_EQ(locked_names(), 4);
}

TEST_F(ManyLocks, StartsAFixedLeaseWhenItHasTheLastName) {
    constexpr auto limit = 3 * short_lease / 2;
    Lease last = other.mutex("d", lasting).acquire();
    auto waiter = await_last(client.multi_lock(names, {.lease = limit, .renew = false}));
    EXPECT_FALSE(waiter.ends_within(limit / 5));
    const Stopwatch since_release;
    last.release();
    const Lease lease = waiter.get();
    const Stopwatch since_grant;
    const auto left = lease.remaining();
    EXPECT_GT(left + since_release.elapsed(), limit * 9 / 10);
    EXPECT_TRUE(eventually([&] {
        const bool past_limit = since_grant.elapsed() > limit;
        const bool valid = lease.valid();
        EXPECT_FALSE(past_limit && valid);
        return !valid;
    }));
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(ManyLocks, FreesEveryNameWhenItsProcessIsKilledOrCutOff) {
    auto doomed =
        process_with([&](const Client& own) { return own.multi_lock(names, brief).acquire(); });
    ASSERT_TRUE(eventually([&] { return locked_names() == 4; }));
    doomed.reset();

    auto& proxy = redis.add_proxy();
    const Lease cut_off = redis.client(proxy).multi_lock(names, wide_margin).acquire();
    proxy.swallow();
    const Lease successor = other.mutex("c").acquire();
    EXPECT_TRUE(cut_off.stop_token().stop_requested());
    EXPECT_FALSE(cut_off.valid());
    proxy.heal();
}

TEST_F(ManyLocks, TakesAndFreesEachNameOnceWhenRepliesAreLost) {
    auto& proxy = redis.add_proxy();
    const auto remote = warm_client(redis, proxy).multi_lock(names, lasting);
    remote.acquire().release();
    Lease lease;
    losing_the_reply(proxy, [&] { lease = remote.acquire(); }, [&] { return locked_names() > 0; });
    EXPECT_EQ(locked_names(), 4);
    losing_the_reply(
        proxy, [&] { EXPECT_TRUE(lease.release()); }, [&] { return locked_names() < 4; });
    EXPECT_EQ(locked_names(), 0);
}

TEST_F(ManyLocks, IsReenteredOnAnyOfItsNamesButNotWidened) {
    const auto inner = guarded(client.mutex("b"), 0s, [](const Lease& own) { return own.token(); });
    const auto outer = guarded(all, patience, [&](const Lease& own) {
        EXPECT_EQ(inner(), own.token());
        EXPECT_TRUE(std::unique_lock(all, std::try_to_lock).owns_lock());
        EXPECT_FALSE(client.multi_lock({"a", "z"}).try_lock());
        EXPECT_THROW(client.multi_lock({"a", "z"}).lock(), Misuse);
        EXPECT_FAILS(client.mutex("c").acquire(), Misuse);
        EXPECT_THROW(client.mutex("b").unlock(), Misuse);
        EXPECT_EQ(locked_names(), 4);
    });
    EXPECT_TRUE(outer());
    EXPECT_THROW(all.unlock(), Misuse);
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(ManyLocks, BelongsToTheParentAfterAFork) {
    std::unique_lock hold{all};
    const Lease& lease = all.current_lease();
    EXPECT_TRUE(Forked{[&] {
                    EXPECT_FALSE(lease.valid() || all.try_lock());
                    hold.unlock();
                }}.passed());
    EXPECT_EQ(locked_names(), 4);
}

} // namespace
} // namespace latchkey::test
