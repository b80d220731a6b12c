#pragma once

#include "redis/failure.hpp"
#include "redis/loop.hpp"
#include "redis/protocol.hpp"
#include "redis/session.hpp"
#include "redis/stream.hpp"

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace latchkey::redis {

/// One pipelined connection from login to close. It closes itself when a reply is overdue, and
/// pings when it has been silent, so a dead peer is noticed even if the socket stays open.
class Connection final : private Stream::Listener {
public:
    using Handler = std::function<void(Reply&&)>;

    struct Events {
        /// Logged in; gets the reply to `HELLO`.
        std::function<void(const Reply&)> on_ready;
        /// Handlers of unanswered commands are not called.
        std::function<void(const Failure&)> on_closed;
        /// A publication, or the start or end of a subscription.
        std::function<void(const Reply&)> on_push{};
    };

    Connection(const Session& session, const Endpoint& endpoint, Login login, Span patience,
               Events events);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Commands leave on `flush`. One that blocks on the server says for how long it may.
    void add(std::string_view command, Handler handler, Span blocks_for = {});
    void flush(Pace pace = Pace::at_once);

    /// `add` in two steps, for a command that is encoded in place.
    [[nodiscard]] std::string& output() { return output_; }
    void expect(Handler handler, Span blocks_for = {});

    /// Tells the server not to reply to the next command, if it is known to allow that. The first
    /// call only finds out.
    [[nodiscard]] bool try_skip_reply();
    /// Makes the server write what the next command publishes before its reply.
    void put_pushes_first();

    /// A handler for a command of which only success matters.
    [[nodiscard]] Handler fails_on_error();

    /// How long it may go without a reply while one is due.
    void set_patience(Span patience);
    [[nodiscard]] Span round_trip() const { return round_trip_; }
    [[nodiscard]] bool stalled() const { return stalled_; }
    [[nodiscard]] bool is_open() const { return open_; }
    [[nodiscard]] bool awaiting() const { return !open_ || !handlers_.empty(); }

    /// Calls `on_closed`, once.
    void close(const Failure& failure);
    /// Closes with no event.
    void abandon();

private:
    struct Expected {
        Handler handler;
        Span blocks_for{};
    };

    void on_open() override;
    void on_bytes(std::string_view bytes) override;
    void on_closed(const Failure& failure) override;

    void on_hello(Reply&& reply);
    void dispatch(Reply&& reply);
    void watch();
    void ping();

    const Settings& settings_;
    Login login_;
    Events events_;
    Reader reader_;
    std::string output_;
    std::deque<Expected> handlers_;
    Timer watch_;
    Timer held_back_;
    Span patience_;
    Span round_trip_{};
    /// The last whole reply, or when a reply became due after a silence.
    Instant progress_ = Clock::now();
    std::optional<bool> may_skip_replies_;
    bool open_ = false;
    bool heard_ = false;
    bool stalled_ = false;
    std::shared_ptr<Stream> stream_;
};

} // namespace latchkey::redis
