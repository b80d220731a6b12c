#pragma once

#include "redis/connection.hpp"
#include "redis/locator.hpp"

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::redis {

/// Makes a connection on demand, and a new one, with backoff, on demand after it is lost.
class Link {
public:
    /// `events.on_closed` is also called when no server was found to connect to.
    Link(Session& session, Locator locator, Connection::Events events);

    /// Asks for a connection whose replies come within `patience`.
    void demand(Span patience);

    /// Null while there is none.
    [[nodiscard]] Connection* connection() const { return connection_.get(); }
    /// Whether there is one, or an attempt is under way or planned.
    [[nodiscard]] bool active() const { return connection_ || locating_ || retry_.pending(); }
    [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
    [[nodiscard]] const Locator& locator() const { return locator_; }

    /// The connection has done real work, so the next failure starts the backoff afresh. A server
    /// that accepts a login and then refuses all else is not hammered.
    void mark_healthy();

    /// Closes the connection and cancels any attempt, with no event.
    void rest();

    /// Whether a client that has never connected should stop trying after `failure`.
    [[nodiscard]] bool gives_up_after(const Failure& failure);

private:
    void locate();
    void connect(const Endpoint& endpoint);
    void on_closed(const Failure& failure);
    [[nodiscard]] Span allowance() const;

    Session& session_;
    Locator locator_;
    Connection::Events events_;
    Timer retry_;
    Endpoint endpoint_;
    Span patience_{};
    Instant closed_at_{};
    Instant first_deadline_ = never;
    /// Why the first connection is being tried again.
    std::optional<Failure> setback_;
    std::uint64_t failures_ = 0;
    std::uint64_t stalls_ = 0;
    bool locating_ = false;
    std::unique_ptr<Poll> poll_;
    std::unique_ptr<Connection> connection_;
};

} // namespace latchkey::redis
