#include "redis/connection.hpp"

#include <latchkey/text.hpp>

#include <fmt/core.h>

#include <utility>

namespace latchkey::redis {

Connection::Connection(Loop& loop, const Settings& settings, const Endpoint& endpoint,
                       Span patience, Events events)
    : settings_{settings}, events_{std::move(events)}, watch_{loop, [this] { watch(); }},
      patience_{patience}, stream_{open_socket(loop, endpoint, *this)} {
    watch_.set(progress_ + patience_);
}

Connection::~Connection() {
    if (stream_) {
        stream_->close();
    }
}

void Connection::expect(Handler handler) {
    if (!awaiting()) {
        progress_ = Clock::now();
        watch_.set_by(progress_ + patience_);
    }
    handlers_.push_back(std::move(handler));
}

void Connection::flush() {
    if (stream_) {
        stream_->write(output_);
    }
    output_.clear();
}

void Connection::send(std::string_view command, Handler handler) {
    output_ += command;
    expect(std::move(handler));
    flush();
}

void Connection::set_patience(Span patience) {
    patience_ = patience;
    if (awaiting()) {
        watch_.set_by(progress_ + patience_);
    }
}

void Connection::close(const Failure& failure) {
    if (stream_) {
        std::exchange(stream_, nullptr)->close();
        watch_.cancel();
        events_.on_closed(failure);
    }
}

void Connection::on_open() {
    const std::string_view user =
        settings_.user.empty() ? "default" : std::string_view{settings_.user};
    const bool anonymous = settings_.user.empty() && settings_.password.empty();
    open_ = true;
    handlers_.emplace_back([this](Reply&& reply) { on_hello(std::move(reply)); });
    stream_->write(anonymous ? encode({"HELLO", "2", "SETNAME", "latchkey"})
                             : encode({"HELLO", "2", "AUTH", user, settings_.password, "SETNAME",
                                       "latchkey"}));
}

void Connection::on_hello(Reply&& reply) {
    if (reply.is_error()) {
        close(interpret(reply.text));
    } else if (reply.field("mode").text.empty()) {
        close(passing("what answered is not a Redis or Valkey server"));
    } else {
        events_.on_ready(reply);
    }
}

void Connection::on_bytes(std::string_view bytes) {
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
        close(passing("the reply is not Redis's protocol: " + printable(error.what())));
    }
}

void Connection::dispatch(Reply&& reply) {
    if (events_.on_push && (reply[0].text == "smessage" || reply[0].text == "sunsubscribe")) {
        events_.on_push(reply);
    } else if (handlers_.empty()) {
        close(reply.is_error() ? interpret(reply.text) : passing("the server sent a stray reply"));
    } else {
        const Instant now = Clock::now();
        round_trip_ = now - std::exchange(progress_, now);
        const Handler handler = std::move(handlers_.front());
        handlers_.pop_front();
        handler(std::move(reply));
    }
}

void Connection::on_closed(std::string cause) {
    close(passing(std::move(cause)));
}

void Connection::watch() {
    const Instant due =
        progress_ + (awaiting() ? patience_ : settings_.health_check_interval.value());
    if (Clock::now() < due) {
        watch_.set(due);
    } else if (awaiting()) {
        stalled_ = true;
        close(passing(fmt::format("no answer in {}", to_string(patience_))));
    } else {
        send(encode({"PING"}), [](Reply&&) {});
    }
}

} // namespace latchkey::redis
