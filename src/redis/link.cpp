#include "redis/link.hpp"

#include "redis/backoff.hpp"

#include <utility>

namespace latchkey::redis {
namespace {

constexpr Span longest_pause = std::chrono::milliseconds{250};

} // namespace

Link::Link(Loop& loop, const Settings& settings, Connection::Events events)
    : loop_{loop}, settings_{settings}, events_{std::move(events)},
      retry_{loop, [this] { connect(); }} {}

void Link::demand(Span patience) {
    patience_ = patience;
    if (connection_) {
        connection_->set_patience(allowance());
        return;
    }
    const auto noise = static_cast<std::uint64_t>(closed_at_.time_since_epoch().count() / 1000);
    const Instant due =
        closed_at_ + backoff(failures_, std::min(longest_pause, patience / 2), noise);
    if (due <= Clock::now()) {
        connect();
    } else {
        retry_.set_by(due);
    }
}

void Link::mark_healthy() {
    failures_ = 0;
    stalls_ = 0;
}

// A short lease needs a dead connection replaced early, but a server that is only slow must get
// its chance: the allowance follows the round trip, and grows while attempts keep stalling.
Span Link::allowance() const {
    if (!ever_ready_) {
        return settings_.connect_timeout.value();
    }
    const Span round_trip =
        connection_ ? std::max(round_trip_, connection_->round_trip()) : round_trip_;
    return doubled(std::max(patience_, 2 * round_trip), stalls_ / 2,
                   settings_.request_timeout.value());
}

void Link::connect() {
    retry_.cancel();
    connection_ = std::make_unique<Connection>(
        loop_, settings_, settings_.endpoint, allowance(),
        Connection::Events{.on_ready =
                               [this](const Reply& hello) {
                                   ever_ready_ = true;
                                   round_trip_ = connection_->round_trip();
                                   events_.on_ready(hello);
                               },
                           .on_closed = [this](const Failure& failure) { on_closed(failure); },
                           .on_push = events_.on_push});
}

void Link::on_closed(const Failure& failure) {
    closed_at_ = Clock::now();
    ++failures_;
    stalls_ += connection_->stalled() ? 1U : 0U;
    loop_.discard(std::move(connection_));
    events_.on_closed(failure);
}

} // namespace latchkey::redis
