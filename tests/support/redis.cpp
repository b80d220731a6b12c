#include "support/redis.hpp"

#include "support/eventually.hpp"

#include <hiredis/hiredis.h>

#include <memory>
#include <span>
#include <stdexcept>

namespace latchkey::test {
namespace {

Reply convert(const redisReply& raw) {
    Reply reply{.text = raw.str ? std::string{raw.str, raw.len} : "",
                .integer = raw.integer,
                .elements = {}};
    if (raw.type == REDIS_REPLY_ERROR) {
        throw std::runtime_error{reply.text};
    }
    for (const auto* element : std::span{raw.element, raw.elements}) {
        reply.elements.push_back(convert(*element));
    }
    return reply;
}

} // namespace

Reply redis_command(std::uint16_t port, const std::vector<std::string>& words) {
    const timeval timeout{.tv_sec = patience.count(), .tv_usec = 0};
    const std::unique_ptr<redisContext, decltype(&redisFree)> connection{
        redisConnectWithTimeout("127.0.0.1", port, timeout), redisFree};
    if (connection->err != 0) {
        throw std::runtime_error{connection->errstr};
    }
    redisSetTimeout(connection.get(), timeout);

    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const auto& word : words) {
        starts.push_back(word.data());
        sizes.push_back(word.size());
    }
    const std::unique_ptr<void, decltype(&freeReplyObject)> reply{
        redisCommandArgv(connection.get(), static_cast<int>(words.size()), starts.data(),
                         sizes.data()),
        freeReplyObject};
    if (!reply) {
        throw std::runtime_error{connection->errstr};
    }
    return convert(*static_cast<const redisReply*>(reply.get()));
}

} // namespace latchkey::test
