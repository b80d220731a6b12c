#include "redis/quorum.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace latchkey::redis {

Quorum::Quorum(const Session& session, const Link& link, Primary& primary, Events events)
    : session_{session}, link_{link}, primary_{primary}, events_{std::move(events)},
      witnesses_{session, link.locator()} {}

void Quorum::await_replicas() {
    const Span waited = Clock::now() - std::min(unconfirmed_since_, Clock::now());
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(primary_.next_wait(waited));
    ++waits_in_flight_;
    link_.connection()->add(
        encode({"WAIT", std::to_string(primary_.confirmations()), std::to_string(timeout.count())}),
        [this](Reply&& reply) { on_replicas(reply); }, timeout);
}

void Quorum::on_replicas(const Reply& reply) {
    --waits_in_flight_;
    if (reply.is_error()) {
        const Failure failure = interpret(reply.text);
        const bool denied = failure.is_refusal() && !reply.text.contains("replica");
        link_.connection()->close(
            denied ? refusal("without WAIT, latchkey cannot make sure that a replica has each "
                             "grant, and a failover could lose one; allow WAIT, or waive that "
                             "with replicas=0")
                   : passing(failure.message));
        return;
    }
    primary_.observe_wait(static_cast<int>(reply.integer), Clock::now());
    if (reply.integer < primary_.confirmations()) {
        unconfirmed_since_ = std::min(unconfirmed_since_, Clock::now());
    }
    events_.on_acknowledged(reply.integer);
}

// Of a replica that does not acknowledge, nothing else shows that it has not been promoted.
bool Quorum::needs_witnesses() const {
    return (primary_.confirmations() == 0 || primary_.misses_a_replica()) &&
           session_.settings.replicas != 0 && link_.locator().has_successors();
}

// Replicas that are missing or silent may have a new primary.
void Quorum::seek_witnesses() {
    const bool long_short = primary_.has_long_been_short(Clock::now());
    if (!long_short && unconfirmed_since_ == never && !needs_witnesses()) {
        return;
    }
    witnesses_.ask(link_.endpoint(), primary_.run_id(), [this, long_short](bool named) {
        if (!named) {
            link_.connection()->close(
                passing("it lacks its replicas, and may no longer be the primary"));
            return;
        }
        if (long_short && primary_.has_long_been_short(Clock::now())) {
            primary_.accept_shortage(Clock::now());
        }
        primary_.write_off_stale_replicas(Clock::now());
        events_.on_vouched();
    });
}

void Quorum::forget() {
    witnesses_.forget();
    waits_in_flight_ = 0;
    unconfirmed_since_ = never;
}

} // namespace latchkey::redis
