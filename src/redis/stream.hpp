#pragma once

#include "redis/endpoint.hpp"
#include "redis/failure.hpp"
#include "redis/loop.hpp"

#include <memory>
#include <string_view>

namespace latchkey::redis {

/// Bytes to and from a server.
class Stream {
public:
    /// Called from the loop's events only, never from inside `write`, and not after `close`.
    class Listener {
    public:
        virtual void on_open() = 0;
        virtual void on_bytes(std::string_view bytes) = 0;
        virtual void on_closed(const Failure& failure) = 0;

    protected:
        ~Listener() = default;
    };

    virtual ~Stream() = default;

    /// Never blocks: what the kernel does not take at once is sent later.
    virtual void write(std::string_view bytes) = 0;
    virtual void close() = 0;
};

/// Resolves the host afresh, and tries each of its addresses.
[[nodiscard]] std::shared_ptr<Stream> open_socket(Loop& loop, const Endpoint& endpoint,
                                                  Stream::Listener& listener);

} // namespace latchkey::redis
