#pragma once

#include "redis/loop.hpp"

#include <asio/io_context.hpp>
#include <asio/posix/basic_stream_descriptor.hpp>

namespace latchkey::redis {

using Executor = asio::io_context::executor_type;

/// Kept out of loop.hpp, so that only the loop and the socket compile Asio.
struct Loop::Io {
    asio::io_context context;
    /// A timerfd, as Asio's own timers stand still during suspend.
    asio::posix::basic_stream_descriptor<Executor> alarm{context};
};

} // namespace latchkey::redis
