#include "redis/connection.hpp"

#include "redis/cadence.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <utility>

namespace latchkey::redis {

Connection::Connection(const Session& session, const Endpoint& endpoint, Login login, Span patience,
                       Events events)
    : settings_{session.settings}, login_{std::move(login)}, events_{std::move(events)},
      watch_{session.loop, [this] { watch(); }}, held_back_{session.loop, [this] { ping(); }},
      patience_{patience},
      stream_{settings_.encryption ? settings_.encryption->open(session.loop, endpoint, *this)
                                   : open_socket(session.loop, endpoint, *this)} {
    watch_.set(progress_ + patience_);
}

Connection::~Connection() {
    abandon();
}

void Connection::add(std::string_view command, Handler handler, Span blocks_for) {
    output_ += command;
    expect(std::move(handler), blocks_for);
}

void Connection::expect(Handler handler, Span blocks_for) {
    if (!awaiting()) {
        progress_ = Clock::now();
        watch_.set_by(progress_ + patience_);
    }
    handlers_.push_back({.handler = std::move(handler), .blocks_for = blocks_for});
}

void Connection::flush(Pace pace) {
    if (stream_ && !output_.empty()) {
        stream_->write(output_, pace);
        held_back_.set(pace == Pace::with_next ? Clock::now() + Cadence::longest_hold : never);
    }
    output_.clear();
}

void Connection::ping() {
    add(encode({"PING"}), [](Reply&&) {});
    flush();
}

// An ACL or a managed service may refuse it.
bool Connection::try_skip_reply() {
    if (!may_skip_replies_) {
        may_skip_replies_ = false;
        add(encode({"CLIENT", "REPLY", "ON"}),
            [this](Reply&& reply) { may_skip_replies_ = !reply.is_error(); });
    } else if (*may_skip_replies_) {
        output_ += encode({"CLIENT", "REPLY", "SKIP"});
    }
    return *may_skip_replies_;
}

// The server writes last to the connection for which it first had something.
void Connection::put_pushes_first() {
    add(encode({"PING"}), [](Reply&&) {});
}

Connection::Handler Connection::fails_on_error() {
    return [this](Reply&& reply) {
        if (reply.is_error()) {
            close(interpret(reply.text));
        }
    };
}

void Connection::set_patience(Span patience) {
    patience_ = patience;
    if (awaiting()) {
        watch_.set_by(progress_ + patience_);
    }
}

void Connection::abandon() {
    watch_.cancel();
    held_back_.cancel();
    if (stream_) {
        std::exchange(stream_, nullptr)->close();
    }
}

void Connection::close(const Failure& failure) {
    if (stream_) {
        abandon();
        events_.on_closed(failure);
    }
}

void Connection::on_open() {
    const std::string_view user = login_.user.empty() ? "default" : std::string_view{login_.user};
    const bool anonymous = login_.user.empty() && login_.password.empty();
    add(anonymous ? encode({"HELLO", "2", "SETNAME", "latchkey"})
                  : encode({"HELLO", "2", "AUTH", user, login_.password, "SETNAME", "latchkey"}),
        [this](Reply&& reply) { on_hello(std::move(reply)); });
    open_ = true;
    flush();
}

void Connection::on_closed(const Failure& failure) {
    const bool may_want_tls = open_ && !heard_ && !settings_.encryption;
    close(may_want_tls ? unreachable(failure.message + " before any reply; it may be down behind a "
                                                       "proxy, or want TLS, which needs rediss://")
                       : failure);
}

void Connection::on_hello(Reply&& reply) {
    if (reply.is_error()) {
        close(interpret(reply.text));
    } else if (reply.field("mode").text.empty()) {
        close(unreachable("what answered is not a Redis or Valkey server"));
    } else {
        events_.on_ready(reply);
    }
}

void Connection::on_bytes(std::string_view bytes) {
    heard_ = true;
    reader_.feed(bytes);
    try {
        while (stream_) {
            auto reply = reader_.next();
            if (!reply) {
                break;
            }
            dispatch(std::move(*reply));
        }
    } catch (const ProtocolError& error) {
        close(unreachable("the reply is not Redis's protocol: " + printable(error.what())));
    }
}

void Connection::dispatch(Reply&& reply) {
    const std::string& kind = reply[0].text;
    if (events_.on_push && (kind.ends_with("message") || kind.ends_with("subscribe"))) {
        progress_ = Clock::now();
        events_.on_push(reply);
    } else if (handlers_.empty()) {
        // If the right to skip replies has been taken away, the next connection does without.
        const bool explains = reply.is_error() && !may_skip_replies_.value_or(false);
        close(explains ? interpret(reply.text) : passing("the server sent a stray reply"));
    } else {
        const Instant now = Clock::now();
        const Expected expected = std::move(handlers_.front());
        handlers_.pop_front();
        round_trip_ = std::max(now - std::exchange(progress_, now) - expected.blocks_for, Span{});
        expected.handler(std::move(reply));
    }
}

void Connection::watch() {
    const Span blocked = handlers_.empty() ? Span{} : handlers_.front().blocks_for;
    const Instant due =
        progress_ + (awaiting() ? patience_ + blocked : settings_.health_check_interval.value());
    if (Clock::now() < due) {
        watch_.set(due);
    } else if (awaiting()) {
        stalled_ = true;
        using Hundredths = std::chrono::duration<std::int64_t, std::centi>;
        const bool may_lack_tls = settings_.encryption && !open_;
        close(unreachable(
            fmt::format("no answer in {}{}", to_string(std::chrono::ceil<Hundredths>(patience_)),
                        may_lack_tls ? "; a server without TLS needs redis://" : "")));
    } else {
        ping();
    }
}

} // namespace latchkey::redis
