#pragma once

#include "redis/connection.hpp"

#include <cstdint>
#include <memory>

namespace latchkey::redis {

/// Makes a connection on demand, and a new one, with backoff, on demand after it is lost.
class Link {
public:
    Link(Loop& loop, const Settings& settings, Connection::Events events);

    /// Asks for a connection whose replies come within `patience`.
    void demand(Span patience);

    /// Null while there is none.
    [[nodiscard]] Connection* connection() const { return connection_.get(); }

    /// The connection has done real work, so the next failure starts the backoff afresh. A server
    /// that accepts a login and then refuses all else is not hammered.
    void mark_healthy();

private:
    void connect();
    void on_closed(const Failure& failure);
    [[nodiscard]] Span allowance() const;

    Loop& loop_;
    const Settings& settings_;
    Connection::Events events_;
    Timer retry_;
    Span patience_{};
    Span round_trip_{};
    Instant closed_at_{};
    std::uint64_t failures_ = 0;
    std::uint64_t stalls_ = 0;
    bool ever_ready_ = false;
    std::unique_ptr<Connection> connection_;
};

} // namespace latchkey::redis
