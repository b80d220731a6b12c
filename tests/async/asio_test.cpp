#include "async/fixture.hpp"

#include <latchkey/asio.hpp>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/bind_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_future.hpp>

#include <memory>
#include <optional>
#include <thread>

namespace latchkey::test {
namespace {

using asio::awaitable;
using asio::use_awaitable;

class Asio : public WithClient {
protected:
    /// Runs the context on this thread until it has no work left.
    template <class Body>
    void run(Body body) {
        asio::co_spawn(*io, std::move(body), rethrow);
        io->run_for(patience);
        EXPECT_TRUE(io->stopped());
    }

    static void rethrow(const std::exception_ptr& error) {
        if (error) {
            std::rethrow_exception(error);
        }
    }

    Mutex mutex = client.mutex("orders", lasting);
    std::optional<asio::io_context> io{std::in_place};
};

TEST_F(Asio, ResumesACoroutineOnItsOwnThreadWithEachKindOfResult) {
    const auto thread = std::this_thread::get_id();
    const auto latch = client.latch("import", 1);
    const auto barrier = client.barrier("step", 1);
    bool finished = false;
    run([&]() -> awaitable<void> {
        const Lease lease = co_await mutex.async_acquire()(use_awaitable);
        EXPECT_TRUE(lease.valid());
        const auto second = co_await mutex.async_try_acquire_for(10ms)(use_awaitable);
        EXPECT_FALSE(second);
        const Arrival arrival = co_await barrier.async_arrive_and_wait()(use_awaitable);
        EXPECT_EQ(arrival.index, 0);
        const Arrival next = co_await barrier.async_arrive_and_wait({.id = "a"})(use_awaitable);
        EXPECT_EQ(next.generation, 1);
        latch.cancel();
        EXPECT_THROW(co_await latch.async_wait()(use_awaitable), Broken);
        EXPECT_EQ(std::this_thread::get_id(), thread);
        finished = true;
    });
    EXPECT_TRUE(finished);
}

TEST_F(Asio, LetsCoroutinesThatChangeThreadsLoseNoUpdate) {
    asio::thread_pool pool{3};
    int counter = 0;
    const auto count = [&](Mutex lock) -> awaitable<void> {
        for (int round = 0; round < 10; ++round) {
            const Lease lease = co_await lock.async_acquire()(use_awaitable);
            const int seen = counter;
            co_await asio::post(pool, use_awaitable);
            counter = seen + 1;
        }
    };
    for (int each = 0; each < 20; ++each) {
        asio::co_spawn(pool, count(mutex), rethrow);
    }
    pool.join();
    EXPECT_EQ(counter, 200);
}

TEST_F(Asio, RunsAHandlerAndItsBarriersActionOnTheirStrand) {
    const auto strand = asio::make_strand(*io);
    int on_strand = 0;
    const auto check = [&] { on_strand += strand.running_in_this_thread() ? 1 : 0; };
    client.barrier("step", 1, {.action = check})
        .async_arrive_and_wait()(asio::bind_executor(
            strand,
            [&, only_movable = std::make_unique<int>()](const std::exception_ptr& error, Arrival) {
                EXPECT_FALSE(error);
                check();
            }));
    io->run_for(patience);
    EXPECT_EQ(on_strand, 2);
}

TEST_F(Asio, GivesAFuture) {
    const Lease lease = mutex.async_acquire()(asio::use_future).get();
    EXPECT_TRUE(lease.valid());
    EXPECT_FALSE(mutex.async_try_acquire_for(0s)(asio::use_future).get());
}

TEST_F(Asio, StopsAWaitThroughItsCancellationSlotAndLeavesTheSlotEmpty) {
    Lease held = other.mutex("orders", lasting).acquire();
    asio::cancellation_signal signal;
    const auto handler = [](const std::exception_ptr& error, Lease) { rethrow(error); };
    mutex.async_acquire()(
        asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(*io, handler)));
    EXPECT_EQ(io->run_for(a_moment), 0);
    signal.emit(asio::cancellation_type::terminal);
    EXPECT_THROW(io->run_for(patience), Stopped);
    EXPECT_FALSE(signal.slot().has_handler());
    held.release();
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(Asio, EndsTheCoroutinesOfADestroyedContextAndGivesTheirGrantsBack) {
    const auto alive = std::make_shared<int>();
    const auto wait = [](Mutex lock, std::shared_ptr<int>) -> awaitable<void> {
        const Lease lease = co_await lock.async_acquire()(use_awaitable);
        ADD_FAILURE() << "it was resumed";
    };
    Lease held = other.mutex("orders", lasting).acquire();
    asio::co_spawn(*io, wait(mutex, alive), rethrow);
    asio::co_spawn(*io, wait(mutex, alive), rethrow);
    io->poll();
    held.release();
    // One is granted, with nobody to run it, and the other still waits.
    ASSERT_TRUE(eventually([&] { return mutex.is_locked(); }));
    io.reset();
    EXPECT_EQ(alive.use_count(), 1);
    EXPECT_TRUE(leaves_nothing());
}

TEST_F(Asio, BreaksABarrierWhoseActionIsLeftInADestroyedContext) {
    const auto barrier = client.barrier("step", 2, {.action = [] { FAIL() << "it ran"; }});
    Started first{barrier.async_arrive_and_wait()};
    barrier.async_arrive_and_wait()(
        asio::bind_executor(*io, [](const std::exception_ptr&, Arrival) { FAIL(); }));
    // Results come in order, so after this one the action has been handed to the context.
    Started{mutex.async_acquire()}.get().release();
    io.reset();
    EXPECT_TRUE(mentions(message_of<Broken>([&] { return first.get(); }), "action failed"));
}

TEST_F(Asio, GivesBackRedissonPermitsThatAreCancelledOrLeftOnTheirWayToTheHandler) {
    const auto pool = client.redisson().semaphore("pool");
    pool.try_set_permits(2);
    asio::cancellation_signal signal;
    const auto take_one = [&] {
        pool.async_acquire()(
            asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(*io, rethrow)));
        EXPECT_TRUE(eventually([&] { return pool.available() == 1; }));
    };
    take_one();
    signal.emit(asio::cancellation_type::terminal);
    EXPECT_THROW(io->run_for(patience), Stopped);
    EXPECT_TRUE(eventually([&] { return pool.available() == 2; }));

    take_one();
    io.reset();
    EXPECT_TRUE(eventually([&] { return pool.available() == 2; }));
}

} // namespace
} // namespace latchkey::test
