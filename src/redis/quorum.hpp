#pragma once

#include "redis/link.hpp"
#include "redis/primary.hpp"
#include "redis/witnesses.hpp"

#include <cstdint>
#include <functional>

namespace latchkey::redis {

/// Asks those who must confirm a primary's replies: its replicas, and its witnesses while it lacks
/// one. It closes the connection if they never will.
class Quorum {
public:
    struct Events {
        /// So many replicas have all that the server had answered by then.
        std::function<void(std::int64_t replicas)> on_acknowledged;
        std::function<void()> on_vouched;
    };

    Quorum(const Session& session, const Link& link, Primary& primary, Events events);

    /// Adds a `WAIT` to the connection's next write.
    void await_replicas();
    [[nodiscard]] int waits_in_flight() const { return waits_in_flight_; }

    /// Whether others have yet to name it as the primary.
    [[nodiscard]] bool lacks_witnesses() const {
        return needs_witnesses() && !witnesses_.have_vouched();
    }
    /// Asks them, if there is cause to.
    void seek_witnesses();

    /// A reply has been confirmed.
    void mark_reached() { unconfirmed_since_ = never; }
    /// The connection is gone.
    void forget();

private:
    void on_replicas(const Reply& reply);
    [[nodiscard]] bool needs_witnesses() const;

    const Session& session_;
    const Link& link_;
    Primary& primary_;
    Events events_;
    Witnesses witnesses_;
    Instant unconfirmed_since_ = never;
    int waits_in_flight_ = 0;
};

} // namespace latchkey::redis
