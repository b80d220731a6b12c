#pragma once

#include <hiredis/hiredis.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bench {

/// A plain blocking connection to a server on the loopback address. Failures are thrown.
class Connection {
public:
    struct Reply {
        std::int64_t number = 0;
        std::string text;
    };

    explicit Connection(int port) : context_{redisConnect("127.0.0.1", port), redisFree} {
        if (!context_ || context_->err != 0) {
            throw std::runtime_error{"cannot connect to port " + std::to_string(port)};
        }
    }

    Reply call(std::initializer_list<std::string_view> command) {
        std::array<const char*, 8> words{};
        std::array<std::size_t, 8> sizes{};
        std::size_t count = 0;
        for (const std::string_view word : command) {
            words.at(count) = word.data();
            sizes.at(count++) = word.size();
        }
        const std::unique_ptr<redisReply, void (*)(void*)> reply{
            static_cast<redisReply*>(redisCommandArgv(context_.get(), static_cast<int>(count),
                                                      words.data(), sizes.data())),
            freeReplyObject};
        if (!reply || reply->type == REDIS_REPLY_ERROR) {
            throw std::runtime_error{reply ? reply->str : context_->errstr};
        }
        return {.number = reply->integer, .text = reply->str ? reply->str : ""};
    }

private:
    std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

} // namespace bench
