#pragma once

#include "redis/batch.hpp"
#include "redis/link.hpp"

#include <deque>
#include <functional>
#include <optional>
#include <vector>

namespace latchkey::redis {

/// Carries requests to one server over one connection, in order and each with effect once.
///
/// Requests that gather while others are under way leave together, in one write and few script
/// calls. Any trouble is met in one way: the connection is replaced, and all that is unanswered is
/// sent again in its order. The new connection's epoch makes the server refuse what the old one may
/// still deliver.
class Pipeline {
public:
    Pipeline(Loop& loop, const Settings& settings, const Identity& identity);

    void submit(Request request);

    /// Sends lazy requests now, and calls `done` when nothing is unanswered or the server is down.
    void drain(std::function<void()> done);
    /// Calls that `done` now.
    void end_drain();

    /// Whether requests are held back until a reply is read.
    [[nodiscard]] bool has_backlog() const { return urgent_ && !queue_.empty(); }

    /// Why the last connection ended, if no new one has worked since.
    [[nodiscard]] const std::optional<Failure>& trouble() const { return trouble_; }
    /// Whether a fresh attempt to reach the server has failed too.
    [[nodiscard]] bool down() const { return down_; }
    [[nodiscard]] bool ever_connected() const { return ever_connected_; }

private:
    void schedule_flush();
    void flush();
    void send(Connection& connection, Batch batch, bool ends_write);
    void on_batch_reply(Reply&& reply, bool ends_write);
    void greet(const Reply& hello);
    void on_closed(const Failure& failure);
    void fail_queue(const Failure& failure);
    void check_drained();
    [[nodiscard]] bool idle() const { return queue_.empty() && in_flight_.empty(); }

    Loop& loop_;
    const Settings& settings_;
    const Identity& identity_;
    std::string ledger_;
    Link link_;
    Timer linger_;

    std::deque<Request> queue_;
    std::deque<Batch> in_flight_;
    std::vector<const Script*> loaded_;
    std::function<void()> on_drained_;
    std::optional<Failure> trouble_;
    Span patience_{};
    Instant last_stamp_{};
    std::int64_t epoch_ = 0;
    int writes_in_flight_ = 0;
    bool ready_ = false;
    bool down_ = false;
    bool ever_connected_ = false;
    bool flush_scheduled_ = false;
    bool urgent_ = false;
};

} // namespace latchkey::redis
