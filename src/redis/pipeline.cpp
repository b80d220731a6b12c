#include "redis/pipeline.hpp"

#include "redis/greeting.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

/// Two, so that a lone caller's request need not wait for the reply to its last release.
constexpr int max_writes_in_flight = 2;
constexpr std::size_t max_requests_per_write = 1024;
constexpr Span longest_linger = 20ms;
/// Half the time that the server keeps a receipt.
constexpr Span longest_repeat = 5min;

bool unwanted(const Request& request, Instant now) {
    return request.recipient.expired() && request.keep_until <= now;
}

void fail(const Request& request, const Failure& failure) {
    if (const auto recipient = request.recipient.lock()) {
        recipient->on_failure(failure);
    }
}

} // namespace

Pipeline::Pipeline(Loop& loop, const Settings& settings, const Identity& identity)
    : loop_{loop}, settings_{settings}, identity_{identity}, ledger_{ledger_key(settings.prefix)},
      link_{loop,
            settings,
            {.on_ready = [this](const Reply& hello) { greet(hello); },
             .on_closed = [this](const Failure& failure) { on_closed(failure); }}},
      linger_{loop, [this] {
                  urgent_ = true;
                  schedule_flush();
              }} {}

void Pipeline::submit(Request request) {
    // Half, so that a call has time for a second connection.
    patience_ =
        std::min(idle() ? settings_.request_timeout.value() / 2 : patience_, request.patience);
    if (request.verb->recorded) {
        request.fields.add("recorded", true);
    }
    if (request.verb->lazy && !on_drained_) {
        linger_.set_by(Clock::now() + longest_linger);
    } else {
        urgent_ = true;
        schedule_flush();
    }
    queue_.push_back(std::move(request));
}

void Pipeline::drain(std::function<void()> done) {
    on_drained_ = std::move(done);
    urgent_ = true;
    schedule_flush();
    check_drained();
}

void Pipeline::end_drain() {
    if (on_drained_) {
        std::exchange(on_drained_, nullptr)();
    }
}

void Pipeline::check_drained() {
    if (idle()) {
        end_drain();
    }
}

void Pipeline::schedule_flush() {
    if (!std::exchange(flush_scheduled_, true)) {
        loop_.defer([this] {
            flush_scheduled_ = false;
            flush();
        });
    }
}

void Pipeline::flush() {
    if (queue_.empty() || !urgent_) {
        return;
    }
    link_.demand(patience_);
    // Holding requests back only pays if someone is there to send them when a reply comes.
    if (!ready_ || (writes_in_flight_ >= max_writes_in_flight && loop_.attended())) {
        return;
    }
    Connection& connection = *link_.connection();
    const Instant now = Clock::now();
    Batch batch;
    for (std::size_t taken = 0; taken < max_requests_per_write && !queue_.empty();) {
        Request request = std::move(queue_.front());
        queue_.pop_front();
        if (unwanted(request, now)) {
            continue;
        }
        if (request.verb->recorded && request.first_sent < now - longest_repeat) {
            fail(request,
                 passing("it was unreachable for too long to tell if the call took effect"));
            continue;
        }
        if (!batch.requests.empty() &&
            (batch.requests.size() == Batch::max_size || &batch.script() != request.verb->script)) {
            send(connection, std::exchange(batch, {}), false);
        }
        batch.requests.push_back(std::move(request));
        ++taken;
    }
    if (!batch.requests.empty()) {
        send(connection, std::move(batch), true);
        ++writes_in_flight_;
        connection.flush();
    }
    urgent_ = !queue_.empty();
    check_drained();
}

void Pipeline::send(Connection& connection, Batch batch, bool ends_write) {
    while (to_wire(batch.stamp = Clock::now()) == to_wire(last_stamp_)) {
    }
    last_stamp_ = batch.stamp = from_wire(to_wire(batch.stamp));
    for (Request& request : batch.requests) {
        request.first_sent = std::min(request.first_sent, batch.stamp);
    }
    const Batch& sent = in_flight_.emplace_back(std::move(batch));

    auto unanswered = in_flight_ | std::views::transform(&Batch::requests) | std::views::join;
    const auto oldest_recorded = std::ranges::find_if(
        unanswered, [](const Request& request) { return request.verb->recorded; });
    const bool with_source = std::ranges::find(loaded_, &sent.script()) == loaded_.end();
    if (with_source) {
        loaded_.push_back(&sent.script());
    }
    sent.append_to(
        connection.output(),
        {.identity = identity_,
         .ledger = ledger_,
         .epoch = epoch_,
         .receipt_floor = oldest_recorded == unanswered.end() ? 0 : oldest_recorded->subject,
         .with_source = with_source});
    connection.expect(
        [this, ends_write](Reply&& reply) { on_batch_reply(std::move(reply), ends_write); });
}

void Pipeline::on_batch_reply(Reply&& reply, bool ends_write) {
    std::optional<Failure> failure;
    if (reply.is_error()) {
        failure = interpret(reply.text);
    } else if (!in_flight_.front().is_answered_by(reply)) {
        failure = passing("a reply did not match its request");
    }
    if (failure && !failure->is_refusal()) {
        link_.connection()->close(*failure);
        return;
    }
    const Batch batch = std::move(in_flight_.front());
    in_flight_.pop_front();
    writes_in_flight_ -= ends_write ? 1 : 0;
    link_.mark_healthy();
    trouble_.reset();
    down_ = false;

    for (std::size_t index = 0; index < batch.requests.size(); ++index) {
        const Request& request = batch.requests[index];
        if (failure) {
            fail(request, *failure);
        } else if (const auto recipient = request.recipient.lock()) {
            // A recorded request may have been answered from the receipt of its first sending.
            recipient->on_reply(std::move(reply.elements[index + 1]),
                                {.sent = request.verb->recorded ? request.first_sent : batch.stamp,
                                 .repeated = request.first_sent != batch.stamp});
        }
    }
    if (!queue_.empty()) {
        schedule_flush();
    }
    check_drained();
}

void Pipeline::greet(const Reply& hello) {
    check_server(*link_.connection(), hello, settings_, identity_, [this] {
        ready_ = true;
        down_ = false;
        ever_connected_ = true;
        schedule_flush();
    });
}

void Pipeline::on_closed(const Failure& failure) {
    down_ = !ready_;
    ready_ = false;
    trouble_ = failure;
    loaded_.clear();
    writes_in_flight_ = 0;
    epoch_ += in_flight_.empty() ? 0 : 1;
    for (; !in_flight_.empty(); in_flight_.pop_back()) {
        auto& requests = in_flight_.back().requests;
        std::ranges::move(requests | std::views::reverse, std::front_inserter(queue_));
    }
    std::erase_if(queue_,
                  [now = Clock::now()](const Request& each) { return unwanted(each, now); });

    // Before the first success, the likeliest cause is a wrong URL, which no waiting will mend.
    if (failure.is_refusal() || !ever_connected_) {
        fail_queue(failure);
    }
    if (down_) {
        end_drain();
    }
    urgent_ = true;
    schedule_flush();
    check_drained();
}

void Pipeline::fail_queue(const Failure& failure) {
    for (const Request& request : std::exchange(queue_, {})) {
        fail(request, failure);
    }
    if (!ever_connected_) {
        // Nothing was ever sent, so what the recipients have just tried to give back is void.
        std::erase_if(queue_, [](const Request& each) { return each.recipient.expired(); });
    }
}

} // namespace latchkey::redis
