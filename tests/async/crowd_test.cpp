// Ten thousand coroutines on one client and one thread.

#include "async/fixture.hpp"

#include <latchkey/asio.hpp>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

#include <malloc.h>

#include <algorithm>
#include <functional>
#include <iostream>

// NOLINTNEXTLINE(*-identifier*): a sanitizer's, if the program has one
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace latchkey::test {
namespace {

constexpr int crowd_size = 10'000;

/// With the allocator's own overhead, unless a sanitizer has replaced it.
std::int64_t heap_in_use() {
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
        return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
    }
    const auto heap = mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

class Crowd : public WithClient {
protected:
    /// Measures the crowd while it waits, and sees it through once `open` has been called.
    template <class Wait>
    void gather(Wait wait, const std::function<void()>& open) {
        Started{client.mutex("warm").async_acquire()}.get().release();
        const auto threads = thread_count();
        for (int each = 0; each < crowd_size; ++each) {
            asio::co_spawn(io_, member(wait), [](const auto& error) { EXPECT_FALSE(error); });
        }
        // The frames exist by now, and are the program's. All that follows is counted as ours.
        const auto before = heap_in_use();
        io_.poll();
        settle();
        const auto each = [&] { return (heap_in_use() - before) / crowd_size; };
        EXPECT_TRUE(eventually([&] { return each() < 2000; })); // renewals may be under way
        std::cout << each() << " bytes for each waiter\n";
        EXPECT_EQ(io_.poll(), 0);

        auto most_threads = thread_count();
        open();
        while (served_ < crowd_size && io_.run_one_for(3 * patience) > 0) {
            if (served_ % 500 == 0) {
                most_threads = std::max(most_threads, thread_count());
            }
        }
        io_.poll();
        EXPECT_EQ(served_, crowd_size);
        EXPECT_LE(most_threads, threads);
    }

private:
    template <class Wait>
    asio::awaitable<void> member(const Wait& wait) {
        static_cast<void>(co_await wait()(asio::use_awaitable));
        ++served_;
    }

    /// Returns when every waiter has its record on the server, as requests are answered in order.
    void settle() const {
        const auto last_in_line = client.mutex("last in line", lasting);
        const Lease held = last_in_line.acquire();
        EXPECT_TRUE(eventually([&] {
            try {
                return !last_in_line.try_acquire_for(a_moment);
            } catch (const Unavailable&) {
                return false;
            }
        }));
    }

    asio::io_context io_;
    int served_ = 0;
};

TEST_F(Crowd, WaitsForAMutexWithNoMoreThreadsAndUnder2KBEach) {
    Lease held = other.mutex("orders", lasting).acquire();
    const auto mutex = client.mutex("orders", lasting);
    gather([&] { return mutex.async_acquire(); }, [&] { held.release(); });
}

TEST_F(Crowd, WaitsForASemaphoreWithNoMoreThreadsAndUnder2KBEach) {
    Lease held = other.semaphore("pool", 100, lasting).acquire(100);
    const auto pool = client.semaphore("pool", 100, lasting);
    gather([&] { return pool.async_acquire(); }, [&] { held.release(); });
}

TEST_F(Crowd, WaitsAtALatchWithNoMoreThreadsAndUnder2KBEach) {
    const auto latch = client.latch("import", 1);
    gather([&] { return latch.async_wait(); }, [&] { latch.count_down(); });
}

TEST_F(Crowd, WaitsAtABarrierWithNoMoreThreadsAndUnder2KBEach) {
    const auto barrier = client.barrier("step", crowd_size + 1, {.lease = lasting.lease});
    gather([&] { return barrier.async_arrive_and_wait(); },
           [&] {
               EXPECT_EQ(barrier.waiting(), crowd_size);
               barrier.arrive_and_wait();
           });
}

} // namespace
} // namespace latchkey::test
