#pragma once

#include "redis/clock.hpp"
#include "redis/failure.hpp"
#include "redis/fields.hpp"
#include "redis/keyspace.hpp"
#include "redis/protocol.hpp"
#include "redis/script.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

namespace latchkey::redis {

/// One operation of a script.
struct Verb {
    const Script* script;
    std::string_view name;

    /// Running it twice would do harm, so the server keeps its reply and repeats that instead.
    /// Each such request needs a subject that is higher than all before it.
    bool recorded = false;

    /// The server recognises a repeat by itself, but as with receipts only for a while.
    bool perishable = false;

    /// It only tidies up, and can wait a moment to travel with another request.
    bool lazy = false;

    /// Nobody is known to wait for its effect, so the kernel may keep it for the next packet.
    bool unhurried = false;

    /// Another client is likely to be waiting for what it pushes.
    bool wakes = false;

    /// Nothing rests on its answer, so that need not wait for replicas.
    bool informs = false;

    /// It may grant something, so a server that has just restarted is not believed.
    bool grants = false;

    /// A lazy verb whose request this one can stand in for, if that has no fields and is queued
    /// just before it. It then names that request's subject in its field `tidies`.
    ///
    /// Such a request may be sent tacitly: with no reply asked for, and again before any other if
    /// it is still wanted. So its script should push when there is no more to wait for. It gets the
    /// field `late` if it is sent again on a new connection, or after more than its lease.
    const Verb* absorbs = nullptr;
};

struct Delivery {
    /// The server ran the request no earlier than this.
    Instant sent;
    /// Until then the answer must not be acted on, and is best asked for again.
    Instant usable_from{};
    /// It was sent before, tacitly or on a connection that was lost, and may have run then.
    bool repeated = false;
};

class Recipient {
public:
    virtual ~Recipient() = default;
    virtual void on_reply(Reply&& reply, const Delivery& delivery) = 0;
    virtual void on_failure(const Failure& failure) = 0;
};

/// How a request travels while its cluster slot is being moved.
enum class Route : std::uint8_t { usual, alone, asking };

/// It is sent, and sent again on each new connection, until it is answered or nobody wants it: its
/// recipient is gone and `keep_until` has passed.
struct Request {
    const Verb* verb;
    std::shared_ptr<const Key> key;
    /// With the client's id, names the hold, wait or call that the request is about.
    std::uint64_t subject = 0;
    std::chrono::milliseconds lease{};
    Fields fields{};

    std::weak_ptr<Recipient> recipient{};
    Instant keep_until{};
    /// A connection that is silent for longer is given up, while there is time to try another.
    Span patience = Span::max();

    // Kept by the layers that carry it.
    Instant first_sent = never;
    Route route = Route::usual;
    /// It has absorbed another, and is not late.
    bool is_routine = false;

    [[nodiscard]] bool was_sent() const { return first_sent != never; }

    [[nodiscard]] bool is_wanted(Instant now) const {
        return !recipient.expired() || now < keep_until;
    }

    void fail(const Failure& failure) const {
        if (const auto alive = recipient.lock()) {
            alive->on_failure(failure);
        }
    }
};

} // namespace latchkey::redis
