#pragma once

#include "redis/loop.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/posix/basic_stream_descriptor.hpp>

#include <map>
#include <string>

namespace latchkey::redis {

using Executor = asio::io_context::executor_type;

/// Kept out of loop.hpp, so that only the loop and the socket compile Asio.
struct Loop::Io {
    struct LateLookup {
        Instant ended;
        asio::ip::tcp::resolver::results_type addresses;
    };

    asio::io_context context;
    /// A timerfd, as Asio's own timers stand still during suspend.
    asio::posix::basic_stream_descriptor<Executor> alarm{context};
    /// By endpoint, what came after its connection was given up. The next attempt takes it, or a
    /// name server that is slower than one attempt would let none succeed.
    std::map<std::string, LateLookup> late_lookups;
};

} // namespace latchkey::redis
