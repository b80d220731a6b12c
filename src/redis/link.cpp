#include "redis/link.hpp"

#include "redis/backoff.hpp"

#include <utility>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

constexpr Span longest_pause = 250ms;

} // namespace

Link::Link(Session& session, Locator locator, Connection::Events events)
    : session_{session}, locator_{std::move(locator)}, events_{std::move(events)},
      retry_{session.loop, [this] { locate(); }} {}

void Link::demand(Span patience) {
    patience_ = patience;
    if (connection_) {
        connection_->set_patience(allowance());
    } else if (!locating_) {
        const auto noise = static_cast<std::uint64_t>(closed_at_.time_since_epoch() / 1us);
        const Instant due =
            closed_at_ + backoff(failures_, std::min(longest_pause, patience / 2), noise);
        due <= Clock::now() ? locate() : retry_.set_by(due);
    }
}

void Link::mark_healthy() {
    failures_ = 0;
    stalls_ = 0;
}

void Link::rest() {
    retry_.cancel();
    poll_.reset();
    locating_ = false;
    if (connection_) {
        connection_->abandon();
        session_.loop.discard(std::move(connection_));
    }
}

// If nothing listens, the likeliest cause is a wrong URL, which no waiting will mend.
bool Link::gives_up_after(const Failure& failure) {
    const bool gives_up =
        failure.kind != Failure::Kind::passing || Clock::now() + longest_pause >= first_deadline_;
    first_deadline_ = gives_up ? never : first_deadline_;
    setback_ = gives_up ? std::nullopt : std::optional{failure};
    return gives_up;
}

// A short lease needs a dead connection replaced early, but a server that is only slow must get
// its chance: the allowance follows the round trip, and grows while attempts keep stalling.
Span Link::allowance() const {
    if (!session_.ever_connected) {
        return std::max<Span>(first_deadline_ - Clock::now(), 1ms);
    }
    const Span round_trip =
        std::max(session_.round_trip, connection_ ? connection_->round_trip() : Span{});
    // A host that comes back must be noticed sooner than the kernel would repeat its SYN.
    const Span cap =
        connection_ && connection_->is_open() ? Span::max() : std::max<Span>(1s, 2 * round_trip);
    return doubled(std::max(patience_, 2 * round_trip), stalls_ / 2,
                   std::min(cap, session_.settings.request_timeout.value()));
}

void Link::locate() {
    retry_.cancel();
    first_deadline_ = std::min(first_deadline_, from_now(session_.settings.connect_timeout));
    locating_ = true;
    poll_ = locator_.locate(std::max(allowance(), witness_patience(session_)),
                            [this](Locator::Found found) {
                                locating_ = false;
                                if (const auto* const endpoint = std::get_if<Endpoint>(&found)) {
                                    connect(*endpoint);
                                } else {
                                    on_closed(std::get<Failure>(found));
                                }
                            });
}

void Link::connect(const Endpoint& endpoint) {
    endpoint_ = endpoint;
    const auto on_ready = [this](const Reply& hello) {
        session_.round_trip = connection_->round_trip();
        connection_->set_patience(allowance());
        events_.on_ready(hello);
    };
    const auto on_lost = [this](Failure failure) {
        const bool stalled = connection_->stalled();
        stalls_ += stalled ? 1U : 0U;
        session_.loop.discard(std::move(connection_));
        // The last attempt may have had next to no time, which would hide the real cause.
        if (stalled && setback_ && !session_.ever_connected) {
            on_closed(Failure{*setback_});
            return;
        }
        if (endpoint_ != session_.settings.endpoints.front()) {
            failure.message = "its primary " + endpoint_.text() + ": " + failure.message;
        }
        // The Sentinels answered, and may soon name another.
        if (failure.kind == Failure::Kind::unreachable && !session_.settings.service.empty()) {
            failure.kind = Failure::Kind::passing;
        }
        on_closed(failure);
    };
    connection_ = std::make_unique<Connection>(
        session_, endpoint, session_.settings.login(), allowance(),
        Connection::Events{.on_ready = on_ready, .on_closed = on_lost, .on_push = events_.on_push});
}

void Link::on_closed(const Failure& failure) {
    closed_at_ = Clock::now();
    ++failures_;
    events_.on_closed(failure);
}

} // namespace latchkey::redis
