#pragma once

#include "redis/cadence.hpp"
#include "redis/link.hpp"
#include "redis/outbox.hpp"
#include "redis/primary.hpp"
#include "redis/quorum.hpp"

#include <functional>
#include <optional>
#include <vector>

namespace latchkey::redis {

/// Carries requests to one primary over one connection, in order and each with effect once, and
/// hands out a reply only when enough replicas have what it reports.
///
/// Requests that gather while others are under way leave together, in one write and few script
/// calls. Any trouble is met in one way: the connection is replaced, and all that is unanswered is
/// sent again in its order. The new epoch makes the server refuse what the old one may still
/// deliver.
class Pipeline {
public:
    /// How often the server's vitals are read while it is in use.
    static constexpr Span probe_interval = std::chrono::milliseconds{500};

    struct Events {
        /// The server has just been seen to be fit. `replaced`: it is another process than before.
        std::function<void(bool replaced)> on_vitals;
        /// The connection was lost, or could not be made, or showed that this is a cluster.
        std::function<void()> on_doubt;
        /// The bucket's requests have to be withdrawn.
        std::function<void(std::uint16_t bucket, const Failure&)> on_redirect;
    };

    Pipeline(Session& session, Locator locator, Events events);

    void submit(Request&& request);
    [[nodiscard]] std::vector<Request> withdraw(const Outbox::BucketFilter& leaves);

    /// Reads the vitals now, connecting if need be.
    void probe();
    /// Sends lazy requests now, and a tacit one again.
    void hurry();
    /// Closes the connection until it is needed again.
    void rest();

    [[nodiscard]] const Primary& primary() const { return primary_; }
    /// Whether what it says now needs nobody else to confirm it.
    [[nodiscard]] bool is_taken_at_its_word() const {
        return primary_.confirmations() == 0 && !quorum_.lacks_witnesses();
    }
    [[nodiscard]] const Endpoint& endpoint() const { return link_.endpoint(); }
    [[nodiscard]] bool idle() const { return outbox_.empty(); }
    /// Whether requests are held back until a reply is read.
    [[nodiscard]] bool has_backlog() const { return urgent_ && outbox_.has_queued(); }
    /// Why requests are not being answered, if that is known.
    [[nodiscard]] const std::optional<Failure>& trouble() const { return trouble_; }
    /// When an attempt to connect last failed, unless one has succeeded since.
    [[nodiscard]] std::optional<Instant> down_at() const { return down_at_; }

private:
    void schedule_flush();
    void flush();
    [[nodiscard]] bool has_room() const;
    [[nodiscard]] Pace send_requests();
    void send(Batch& batch);
    void send_tacitly(Batch& batch);
    void on_batch_reply(Reply&& reply, Instant stamp);
    void deliver();
    void deliver(Batch batch);

    void ask_vitals();
    void on_vitals(const Reply& info);
    void on_acknowledged(std::int64_t replicas);

    void greet(const Reply& hello);
    void on_closed(const Failure& failure);
    void forget_connection();
    void close(const Failure& failure) { link_.connection()->close(failure); }

    Session& session_;
    Events events_;
    Outbox outbox_;
    Primary primary_;
    Link link_;
    Timer linger_;
    Quorum quorum_;
    Cadence cadence_;

    std::vector<const Script*> loaded_;
    std::optional<Failure> trouble_;
    std::optional<Instant> down_at_;
    /// Kept only for an observer.
    std::optional<Instant> disconnected_at_;
    Span patience_;
    Instant vitals_asked_{};
    int writes_in_flight_ = 0;
    bool ready_ = false;
    bool urgent_ = false;
    bool probe_due_ = false;
    bool flush_scheduled_ = false;
};

} // namespace latchkey::redis
