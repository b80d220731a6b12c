#pragma once

#include "redis/batch.hpp"

#include <deque>
#include <functional>
#include <ranges>
#include <vector>

namespace latchkey::redis {

/// One server's unanswered requests in their order: first those sent, then those queued. It forms
/// the batches, and does no I/O.
class Outbox {
public:
    using Batches = std::deque<Batch>;
    using BucketFilter = std::function<bool(std::uint16_t)>;

    explicit Outbox(Session& session) : session_{session} {}

    void push(Request&& request);
    [[nodiscard]] bool has_queued() const { return !queue_.empty(); }
    [[nodiscard]] std::size_t queued() const { return queue_.size(); }
    [[nodiscard]] bool empty() const { return queue_.empty() && sent_.empty(); }

    /// Stamps what should go in the next write, counts it as sent, and returns it.
    [[nodiscard]] std::ranges::subrange<Batches::iterator> take_write();
    [[nodiscard]] Batches& sent() { return sent_; }

    /// The last write was tacit. Its request is queued again, in case it is still wanted later.
    void keep_tacit();

    /// The connection is lost: what was sent is queued again.
    void requeue();

    /// Takes out the requests for some buckets, sent or not, to go to another server.
    [[nodiscard]] std::vector<Request> withdraw(const BucketFilter& leaves);

    void fail_queued(const Failure& failure);

private:
    void take_wanted();
    void stamp(Batch& batch);

    Session& session_;
    Batches sent_;
    std::deque<Request> queue_;
    /// Used within `take_write` only, and kept for its memory.
    std::vector<Request> taken_;
};

} // namespace latchkey::redis
