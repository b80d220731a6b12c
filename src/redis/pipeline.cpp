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
      linger_{session.loop, [this] { hurry(); }},
      quorum_{session,
              link_,
              primary_,
              {.on_acknowledged = [this](std::int64_t replicas) { on_acknowledged(replicas); },
               .on_vouched = [this] { deliver(); }}},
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
    const int under_way = std::max(writes_in_flight_, quorum_.waits_in_flight());
    const bool is_full = outbox_.queued() >= full_write;
    return under_way < (is_full ? max_full_writes_in_flight : max_writes_in_flight) ||
           !session_.loop.attended();
}

Pace Pipeline::send_requests() {
    Connection& connection = *link_.connection();
    const bool quiet = !connection.awaiting() && !session_.on_draining;
    const auto write = outbox_.take_write();
    urgent_ = outbox_.has_queued();
    if (write.empty()) {
        return Pace::at_once;
    }
    Batch& first = write.front();
    const Request& request = first.requests.front();
    const bool alone = quiet && write.size() == 1 && first.requests.size() == 1;
    if (alone && request.is_routine && request.first_sent == first.stamp &&
        connection.try_skip_reply()) {
        send_tacitly(first);
        return Pace::at_once;
    }
    if (alone && request.verb->wakes) {
        connection.put_pushes_first();
    }
    for (Batch& batch : write) {
        send(batch);
    }
    write.back().ends_write = true;
    ++writes_in_flight_;
    if (std::ranges::any_of(write, &Batch::writes)) {
        quorum_.await_replicas();
    }
    return cadence_.pace(alone && request.verb->unhurried, first.stamp);
}

void Pipeline::send(Batch& batch) {
    Connection& connection = *link_.connection();
    batch.writes = primary_.confirmations() > 0 && batch.needs_replicas();
    if (batch.requests.front().route == Route::asking) {
        connection.add(encode({"ASKING"}), [](Reply&&) {});
    }
    const bool with_source = !std::ranges::contains(loaded_, &batch.script());
    // In a cluster, a call that is redirected does not load its script.
    if (with_source && !session_.clustered) {
        loaded_.push_back(&batch.script());
    }
    batch.append_to(connection.output(), session_, with_source);
    connection.expect(
        [this, stamp = batch.stamp](Reply&& reply) { on_batch_reply(std::move(reply), stamp); });
}

// Whatever goes wrong with it is found when it is sent again.
void Pipeline::send_tacitly(Batch& batch) {
    batch.tacit = true;
    batch.append_to(link_.connection()->output(), session_, false);
    outbox_.keep_tacit();
    linger_.set(Clock::now() + longest_linger);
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
    } else if (!batch.requests.empty() && !std::ranges::contains(loaded_, &batch.script())) {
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
            } else if (quorum_.waits_in_flight() == 0) {
                ask_vitals();
                quorum_.await_replicas();
                link_.connection()->flush();
            }
            break;
        }
        if (quorum_.lacks_witnesses() && sent.front().has_recipient()) {
            trouble_ =
                passing("it lacks a replica, and others have yet to confirm it as the primary");
            quorum_.seek_witnesses();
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
    // One that nobody awaits has been let through unconfirmed.
    if (batch.has_recipient()) {
        trouble_.reset();
    }
    quorum_.mark_reached();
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
    quorum_.seek_witnesses();
    events_.on_vitals(replaced);
}

void Pipeline::on_acknowledged(std::int64_t replicas) {
    for (Batch& batch : outbox_.sent()) {
        batch.confirmations = batch.reply ? std::max(batch.confirmations, replicas) : 0;
    }
    if (replicas < primary_.confirmations()) {
        trouble_ = passing(fmt::format("{} of the {} replicas needed have acknowledged", replicas,
                                       primary_.confirmations()));
    }
    deliver();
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
    quorum_.forget();
    writes_in_flight_ = 0;
    outbox_.requeue();
}

void Pipeline::on_closed(const Failure& failure) {
    if (ready_ && session_.report) {
        disconnected_at_ = Clock::now();
        session_.report(Disconnected{.server = endpoint().text(), .cause = failure.message});
    }
    down_at_ = ready_ ? std::nullopt : std::optional{Clock::now()};
    trouble_ = failure;
    if (failure.code == "LOADING") {
        primary_.observe_loading(Clock::now());
    }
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
