#pragma once

#include "testing/posix.hpp"

#include <poll.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <string>

namespace latchkey::test {

/// One side of a proxied connection: a socket that never blocks, and whose writes can be put off.
class Stream {
public:
    using Clock = std::chrono::steady_clock;

    Stream() = default;
    explicit Stream(testing::Descriptor socket);

    /// A closed stream if nothing listens on that loopback port.
    [[nodiscard]] static Stream connect(std::uint16_t port);

    [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }
    [[nodiscard]] bool has_unsent() const { return !unsent_.empty(); }

    /// What has arrived, if anything. Closes the stream when its peer has.
    [[nodiscard]] std::string receive();

    void send_at(Clock::time_point due, std::string bytes);
    void flush();
    void close();

    /// What to poll for, and when to call `flush` even if the poll reports nothing.
    [[nodiscard]] pollfd interest() const;
    [[nodiscard]] Clock::time_point next_due() const;

private:
    struct Chunk {
        Clock::time_point due;
        std::string bytes;
    };

    testing::Descriptor socket_;
    std::deque<Chunk> unsent_;
    bool congested_ = false;
};

/// A free loopback port that takes connections.
class Listener {
public:
    Listener();

    [[nodiscard]] std::uint16_t port() const noexcept { return port_.number; }
    [[nodiscard]] pollfd interest() const { return {port_.socket.get(), POLLIN, 0}; }

    /// A closed stream if nobody is calling.
    [[nodiscard]] Stream accept() const;

private:
    testing::ReservedPort port_;
};

} // namespace latchkey::test
