#include "redis/pipeline.hpp"

#include "redis/cluster.hpp"
#include "redis/greeting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

/// Two, so that a lone caller's request need not wait for the reply to its last release.
constexpr int max_writes_in_flight = 2;
/// So many requests gain little by waiting for more, and would leave the server idle.
constexpr std::size_t full_write = 32;
constexpr int max_full_writes_in_flight = 8;
constexpr Span longest_linger = 20ms;

} // namespace

Pipeline::Pipeline(Session& session, Locator locator, Events events)
    : session_{session}, events_{std::move(events)}, outbox_{session}, primary_{session.settings},
      link_{session,
            std::move(locator),
            {.on_ready = [this](const Reply& hello) { greet(hello); },
             .on_closed = [this](const Failure& failure) { on_closed(failure); }}},
      linger_{session.loop, [this] { hurry(); }}, witnesses_{session, link_.locator()},
      patience_{probe_interval} {}

void Pipeline::submit(Request&& request) {
    // Half, so that a call has time for a second connection.
    const Span most = idle() ? session_.settings.request_timeout.value() / 2 : patience_;
    patience_ = std::min(most, request.patience);
    if (request.verb->lazy && !session_.on_draining) {
        linger_.set_by(Clock::now() + longest_linger);
    } else {
        hurry();
    }
    outbox_.push(std::move(request));
}

std::vector<Request> Pipeline::withdraw(const Outbox::BucketFilter& leaves) {
    return outbox_.withdraw(leaves);
}

void Pipeline::probe() {
    probe_due_ = true;
    schedule_flush();
}

void Pipeline::hurry() {
    urgent_ = true;
    schedule_flush();
}

void Pipeline::rest() {
    link_.rest();
    forget_connection();
    probe_due_ = false;
    trouble_.reset();
}

void Pipeline::schedule_flush() {
    if (!std::exchange(flush_scheduled_, true)) {
        session_.loop.defer([this] {
            flush_scheduled_ = false;
            flush();
            if (session_.on_draining) {
                session_.on_draining();
            }
        });
    }
}

void Pipeline::flush() {
    if (!has_backlog() && !probe_due_) {
        return;
    }
    // A holder has to learn of a restart before the new process is old enough to grant.
    link_.demand(session_.holds > 0 ? std::min(patience_, probe_interval) : patience_);
    if (!ready_) {
        return;
    }
    if (probe_due_ || Clock::now() - vitals_asked_ > probe_interval) {
        ask_vitals();
    }
    const Pace pace = has_backlog() && has_room() ? send_requests() : Pace::at_once;
    link_.connection()->flush(pace);
}

// Holding requests back only pays if someone is there to send them when a reply comes.
bool Pipeline::has_room() const {
    // A write and its WAIT count as one, until the later of the two is answered.
    const int under_way = std::max(writes_in_flight_, waits_in_flight_);
    const bool is_full = outbox_.queued() >= full_write;
    return under_way < (is_full ? max_full_writes_in_flight : max_writes_in_flight) ||
           !session_.loop.attended();
}

Pace Pipeline::send_requests() {
    Connection& connection = *link_.connection();
    const bool alone = !connection.awaiting() && !session_.on_draining;
    const auto write = outbox_.take_write();
    urgent_ = outbox_.has_queued();
    if (write.empty()) {
        return Pace::at_once;
    }
    for (Batch& batch : write) {
        batch.writes = primary_.confirmations() > 0 && batch.needs_replicas();
        if (batch.requests.front().route == Route::asking) {
            connection.add(encode({"ASKING"}), [](Reply&&) {});
        }
        const bool with_source = std::ranges::find(loaded_, &batch.script()) == loaded_.end();
        // In a cluster, a call that is redirected does not load its script.
        if (with_source && !session_.clustered) {
            loaded_.push_back(&batch.script());
        }
        batch.append_to(connection.output(), session_, with_source);
        connection.expect([this, stamp = batch.stamp](Reply&& reply) {
            on_batch_reply(std::move(reply), stamp);
        });
    }
    write.back().ends_write = true;
    ++writes_in_flight_;
    if (std::ranges::any_of(write, &Batch::writes)) {
        await_replicas();
    }
    const Batch& first = write.front();
    return cadence_.pace(alone && write.size() == 1 && first.requests.size() == 1 &&
                             first.requests.front().verb->unhurried,
                         first.stamp);
}

void Pipeline::on_batch_reply(Reply&& reply, Instant stamp) {
    Batch& batch = *std::ranges::lower_bound(outbox_.sent(), stamp, {}, &Batch::stamp);
    writes_in_flight_ -= batch.ends_write ? 1 : 0;
    if (!batch.requests.empty() && !batch.is_answered_by(reply)) {
        Failure failure =
            reply.is_error() ? interpret(reply.text) : passing("a reply did not match its request");
        if (!failure.is_refusal() && !(failure.is_redirect() && session_.clustered)) {
            close(failure);
            return;
        }
        if (failure.target.host.empty()) {
            failure.target.host = endpoint().host;
        }
        if (failure.is_refusal() || batch.requests.front().route != Route::usual) {
            for (const Request& request : std::exchange(batch.requests, {})) {
                request.fail(failure);
            }
        } else {
            events_.on_redirect(batch.bucket(), failure);
        }
    } else if (!batch.requests.empty() &&
               std::ranges::find(loaded_, &batch.script()) == loaded_.end()) {
        loaded_.push_back(&batch.script());
    }
    batch.reply = std::move(reply);
    link_.mark_healthy();
    deliver();
}

void Pipeline::deliver() {
    Outbox::Batches& sent = outbox_.sent();
    while (!sent.empty() && sent.front().reply) {
        if (sent.front().confirmations < primary_.confirmations() &&
            sent.front().needs_replicas()) {
            if (!sent.front().writes) {
                close(passing("a replica has joined, which the last requests did not wait for"));
            } else if (waits_in_flight_ == 0) {
                ask_vitals();
                await_replicas();
                link_.connection()->flush();
            }
            break;
        }
        if (needs_witnesses() && !witnesses_.have_vouched() && sent.front().has_recipient()) {
            trouble_ =
                passing("it has no replica, and others have yet to confirm it as the primary");
            seek_witnesses();
            break;
        }
        Batch batch = std::move(sent.front());
        sent.pop_front();
        deliver(std::move(batch));
    }
    if (has_backlog() || session_.on_draining) {
        schedule_flush();
    }
}

void Pipeline::deliver(Batch batch) {
    trouble_.reset();
    unconfirmed_since_ = never;
    for (std::size_t index = 0; index < batch.requests.size(); ++index) {
        const Request& request = batch.requests[index];
        if (const auto recipient = request.recipient.lock(); recipient && batch.reply) {
            // A recorded request may have been answered from the receipt of its first sending.
            recipient->on_reply(batch.take_answer(index),
                                {.sent = request.verb->recorded ? request.first_sent : batch.stamp,
                                 .usable_from = request.verb->grants
                                                    ? primary_.grants_from(request.lease)
                                                    : Instant{},
                                 .repeated = request.first_sent != batch.stamp});
        }
    }
}

void Pipeline::ask_vitals() {
    probe_due_ = false;
    vitals_asked_ = Clock::now();
    link_.connection()->add(vitals_command(), [this](Reply&& info) { on_vitals(info); });
}

// A server that denies INFO tells nothing, which the settings may have allowed for.
void Pipeline::on_vitals(const Reply& info) {
    if (info.is_error() && !interpret(info.text).is_refusal()) {
        close(interpret(info.text));
        return;
    }
    const Vitals vitals = read_vitals(info.is_error() ? "" : info.text);
    if (const auto fault = find_fault(vitals, session_.settings)) {
        close(*fault);
        return;
    }
    const bool replaced = !primary_.run_id().empty() && vitals.run_id != primary_.run_id();
    primary_.observe(vitals, Clock::now());
    if (!std::exchange(ready_, true)) {
        session_.ever_connected = true;
        down_at_.reset();
        if (const auto since = std::exchange(disconnected_at_, std::nullopt)) {
            session_.report(
                Reconnected{.server = endpoint().text(), .after = Clock::now() - *since});
        }
        hurry();
    }
    if (idle()) {
        link_.mark_healthy();
        trouble_.reset();
    }
    seek_witnesses();
    events_.on_vitals(replaced);
}

// WAIT holds up the connection, so it is short, and is repeated. It grows for a replica that is
// far.
void Pipeline::await_replicas() {
    const Span waited = Clock::now() - std::min(unconfirmed_since_, Clock::now());
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
        primary_.is_short() ? 100ms : std::clamp<Span>(waited, 250ms, 1s));
    ++waits_in_flight_;
    link_.connection()->add(
        encode({"WAIT", std::to_string(primary_.confirmations()), std::to_string(timeout.count())}),
        [this](Reply&& reply) { on_replicas(reply); }, timeout);
}

void Pipeline::on_replicas(const Reply& reply) {
    --waits_in_flight_;
    if (reply.is_error()) {
        const Failure failure = interpret(reply.text);
        const bool denied = failure.is_refusal() && reply.text.find("replica") == std::string::npos;
        close(denied ? refusal("without WAIT, latchkey cannot make sure that a replica has each "
                               "grant, and a failover could lose one; allow WAIT, or waive that "
                               "with replicas=0")
                     : passing(failure.message));
        return;
    }
    for (Batch& batch : outbox_.sent()) {
        batch.confirmations = batch.reply ? std::max(batch.confirmations, reply.integer) : 0;
    }
    if (reply.integer < primary_.confirmations()) {
        unconfirmed_since_ = std::min(unconfirmed_since_, Clock::now());
        trouble_ = passing(fmt::format("{} of the {} replicas needed have acknowledged",
                                       reply.integer, primary_.confirmations()));
    }
    deliver();
}

// With no replica to acknowledge, nothing else shows that one has not been promoted.
bool Pipeline::needs_witnesses() const {
    return primary_.confirmations() == 0 && !session_.settings.replicas &&
           link_.locator().has_successors();
}

bool Pipeline::is_taken_at_its_word() const {
    return primary_.confirmations() == 0 && (!needs_witnesses() || witnesses_.have_vouched());
}

// Replicas that are missing or silent may have a new primary.
void Pipeline::seek_witnesses() {
    const bool long_short = primary_.has_long_been_short(Clock::now());
    if (!long_short && unconfirmed_since_ == never && !needs_witnesses()) {
        return;
    }
    witnesses_.ask(endpoint(), primary_.run_id(), [this, long_short](bool named) {
        if (!named) {
            close(passing("it lacks its replicas, and may no longer be the primary"));
            return;
        }
        if (long_short && primary_.has_long_been_short(Clock::now())) {
            primary_.accept_shortage();
        }
        deliver();
    });
}

void Pipeline::greet(const Reply& hello) {
    if (hello.field("mode").text == "cluster" && !std::exchange(session_.clustered, true)) {
        events_.on_doubt();
    }
    Connection& connection = *link_.connection();
    if (!check_server(connection, hello, session_)) {
        return;
    }
    // The first grant may come before the slot map does, and must not escape the witnesses.
    if (session_.clustered) {
        connection.add(encode({"CLUSTER", "SLOTS"}), [this](Reply&& slots) {
            if (slots.is_error()) {
                close(interpret(slots.text));
            } else if (SlotMap::read(slots, endpoint()).has_replicas) {
                session_.cluster_has_replicas = true;
            }
        });
    }
    ask_vitals();
    connection.flush();
}

void Pipeline::forget_connection() {
    ready_ = false;
    loaded_.clear();
    witnesses_.forget();
    writes_in_flight_ = 0;
    waits_in_flight_ = 0;
    unconfirmed_since_ = never;
    outbox_.requeue();
}

void Pipeline::on_closed(const Failure& failure) {
    if (ready_ && session_.report) {
        disconnected_at_ = Clock::now();
        session_.report(Disconnected{.server = endpoint().text(), .cause = failure.message});
    }
    down_at_ = ready_ ? std::nullopt : std::optional{Clock::now()};
    trouble_ = failure;
    forget_connection();
    const bool hopeless =
        session_.ever_connected ? failure.is_refusal() : link_.gives_up_after(failure);
    if (hopeless) {
        outbox_.fail_queued(failure);
    }
    // Whoever holds or waits must find out what became of the server.
    probe_due_ = !hopeless && session_.records > 0;
    hurry();
    events_.on_doubt();
}

} // namespace latchkey::redis
