#define LATCHKEY_USE_BOOST_ASIO

#include "support/deployment.hpp"

#include <latchkey/asio.hpp>
#include <latchkey/errors.hpp>
#include <latchkey/mutex.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <gtest/gtest.h>

#include <thread>

namespace latchkey::test {
namespace {

TEST(BoostAsio, ResumesACoroutineOnItsOwnThreadAndCancelsIt) {
    namespace net = boost::asio;
    const Deployment redis;
    const Mutex mutex = redis.client().mutex("orders");
    const auto thread = std::this_thread::get_id();
    net::io_context io;
    net::cancellation_signal signal;

    const auto lock_twice = [&]() -> net::awaitable<void> {
        const Lease first = co_await mutex.async_acquire()(net::use_awaitable);
        EXPECT_TRUE(first.valid());
        EXPECT_EQ(std::this_thread::get_id(), thread);
        net::post(io, [&] { signal.emit(net::cancellation_type::terminal); });
        const Lease second = co_await mutex.async_acquire()(net::use_awaitable);
    };
    std::exception_ptr ending;
    net::co_spawn(io, lock_twice(),
                  net::bind_cancellation_slot(
                      signal.slot(), [&](const std::exception_ptr& error) { ending = error; }));
    io.run_for(patience);

    ASSERT_TRUE(ending);
    EXPECT_THROW(std::rethrow_exception(ending), Stopped);
    EXPECT_TRUE(eventually([&] { return redis.stored_objects() == 0; }));
}

} // namespace
} // namespace latchkey::test
