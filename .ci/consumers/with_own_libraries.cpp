// A program that has its own Asio, fmt and hiredis, which the library also uses inside.

#define ASIO_DISABLE_EPOLL // gives its classes other layouts than the library's copy has

#include "lock_and_barrier.hpp"

#include <asio/bind_executor.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <fmt/format.h>
#include <hiredis/hiredis.h>
#include <latchkey/asio.hpp>
#include <latchkey/testing/server.hpp>

int main() {
    const latchkey::testing::Server server;
    run_lock_and_barrier(fmt::format("redis://127.0.0.1:{}?min_uptime=0", server.port()));

    const latchkey::Client client{server.url()};
    asio::io_context context;
    std::optional<latchkey::Lease> held;
    asio::steady_timer timer{context, std::chrono::milliseconds{1}};
    timer.async_wait([&](const std::error_code&) {
        client.mutex("async").async_acquire()(
            asio::bind_executor(context, [&](const std::exception_ptr&, latchkey::Lease lease) {
                held = std::move(lease);
            }));
    });
    context.run();
    expect(held && held->valid(), "our own Asio delivers a lease");

    const std::unique_ptr<redisContext, decltype(&redisFree)> redis{
        redisConnect("127.0.0.1", server.port()), redisFree};
    const std::unique_ptr<redisReply, decltype(&freeReplyObject)> keys{
        static_cast<redisReply*>(redisCommand(redis.get(), "KEYS latchkey:*:async")),
        freeReplyObject};
    expect(keys && keys->elements == 1, "our own hiredis sees the lock");
}
