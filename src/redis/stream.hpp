#pragma once

#include "redis/endpoint.hpp"
#include "redis/failure.hpp"
#include "redis/loop.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

namespace latchkey::redis {

enum class Pace : std::uint8_t {
    at_once,
    /// The kernel keeps the bytes for the next write. It sends them by itself if the process ends,
    /// or after a fifth of a second.
    with_next,
};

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
    virtual void write(std::string_view bytes, Pace pace) = 0;
    virtual void close() = 0;
};

/// Resolves the host afresh, and tries each of its addresses.
[[nodiscard]] std::shared_ptr<Stream> open_socket(Loop& loop, const Endpoint& endpoint,
                                                  Stream::Listener& listener);

} // namespace latchkey::redis
