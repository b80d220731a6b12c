#include "redis/outbox.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::size_t max_requests_per_write = 1024;

/// Half the time that the server keeps a receipt.
constexpr std::chrono::minutes longest_repeat{5};

void mark_late(Request& request) {
    if (request.was_sent() && std::exchange(request.is_routine, false)) {
        request.fields.add("late", true);
    }
}

} // namespace

void Outbox::push(Request&& request) {
    if (!queue_.empty() && queue_.back().verb == request.verb->absorbs && !request.was_sent() &&
        queue_.back().fields.json().empty() && queue_.back().key->text == request.key->text) {
        request.fields.add("tidies", std::to_string(queue_.back().subject));
        request.is_routine = true;
        queue_.pop_back();
    }
    queue_.push_back(std::move(request));
}

void Outbox::take_wanted() {
    const Instant now = Clock::now();
    taken_.clear();
    while (taken_.size() < max_requests_per_write && !queue_.empty()) {
        Request request = std::move(queue_.front());
        queue_.pop_front();
        if (request.first_sent < now - request.lease) {
            mark_late(request);
        }
        if ((request.verb->recorded || request.verb->perishable) &&
            request.first_sent < now - longest_repeat) {
            request.fail(passing("it was away for too long to tell if the call took effect"));
        } else if (request.is_wanted(now)) {
            taken_.push_back(std::move(request));
        }
    }
}

std::ranges::subrange<Outbox::Batches::iterator> Outbox::take_write() {
    take_wanted();
    if (session_.clustered) {
        std::ranges::stable_sort(taken_, {}, [](const Request& each) { return each.key->bucket; });
    }
    const auto earlier = std::ssize(sent_);
    for (Request& request : taken_) {
        if (std::ssize(sent_) == earlier || !sent_.back().accepts(request, session_)) {
            sent_.emplace_back();
        }
        sent_.back().add(std::move(request));
    }

    const std::ranges::subrange write{sent_.begin() + earlier, sent_.end()};
    auto floor = std::numeric_limits<std::uint64_t>::max();
    for (const Batch& batch : sent_) {
        for (const Request& request : batch.requests) {
            floor = request.verb->recorded ? std::min(floor, request.subject) : floor;
        }
    }
    for (Batch& batch : write) {
        // On a detour, older requests for the same ledger may be waiting elsewhere.
        const bool known = floor != std::numeric_limits<std::uint64_t>::max();
        batch.receipt_floor = known && batch.requests.front().route == Route::usual ? floor : 0;
        stamp(batch);
    }
    return write;
}

void Outbox::stamp(Batch& batch) {
    // It is never ahead of the clock, since leases are counted from it.
    while (batch.stamp <= session_.last_stamp) {
        batch.stamp = from_wire(to_wire(Clock::now()));
    }
    session_.last_stamp = batch.stamp;
    for (Request& request : batch.requests) {
        request.first_sent = std::min(request.first_sent, batch.stamp);
    }
}

void Outbox::keep_tacit() {
    queue_.push_front(std::move(sent_.back().requests.front()));
    sent_.pop_back();
}

void Outbox::requeue() {
    session_.epoch += !sent_.empty() || std::ranges::any_of(queue_, &Request::was_sent) ? 1 : 0;
    for (; !sent_.empty(); sent_.pop_back()) {
        std::ranges::move(sent_.back().requests | std::views::reverse, std::front_inserter(queue_));
    }
    std::ranges::for_each(queue_, mark_late);
    std::erase_if(queue_,
                  [now = Clock::now()](const Request& each) { return !each.is_wanted(now); });
}

std::vector<Request> Outbox::withdraw(const BucketFilter& leaves) {
    std::vector<Request> taken;
    for (Batch& batch : sent_) {
        if (!batch.requests.empty() && leaves(batch.bucket())) {
            std::ranges::move(batch.requests, std::back_inserter(taken));
            batch.requests.clear();
        }
    }
    for (Request& request : std::exchange(queue_, {})) {
        if (leaves(request.key->bucket)) {
            taken.push_back(std::move(request));
        } else {
            queue_.push_back(std::move(request));
        }
    }
    session_.epoch += std::ranges::any_of(taken, &Request::was_sent) ? 1 : 0;
    return taken;
}

void Outbox::fail_queued(const Failure& failure) {
    for (const Request& request : std::exchange(queue_, {})) {
        request.fail(failure);
    }
    if (!session_.ever_connected) {
        // Nothing was ever sent, so what the recipients have just tried to give back is void.
        std::erase_if(queue_, [](const Request& each) { return each.recipient.expired(); });
    }
}

} // namespace latchkey::redis
