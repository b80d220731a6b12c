#include "redis/primary.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::size_t max_remembered = 8;
/// A cluster's primary refuses all work for this long after its start.
constexpr Span cluster_warm_up = std::chrono::seconds{2};
/// By default neither Sentinel nor a cluster promotes a replica that has been away for half of it.
constexpr Span longest_absence = std::chrono::minutes{10};

} // namespace

void Primary::observe(const Vitals& vitals, Instant now) {
    if (vitals.run_id != current_.run_id) {
        const Span warm_up = vitals.is_cluster_node ? cluster_warm_up : Span{};
        Process next{.run_id = vitals.run_id,
                     .started = vitals.age ? now - *vitals.age + warm_up : Instant::min(),
                     .has_predecessor = !current_.run_id.empty()};
        const auto known = std::ranges::find(earlier_, vitals.run_id, &Process::run_id);
        if (known != earlier_.end()) {
            next = std::move(*known);
            earlier_.erase(known);
        } else if (earlier_.size() == max_remembered) {
            earlier_.erase(earlier_.begin());
        }
        earlier_.push_back(std::exchange(current_, std::move(next)));
        short_since_ = missing_since_ = never;
    }
    current_.most_replicas = std::max(current_.most_replicas, vitals.replicas.value_or(0));
    missing_since_ =
        vitals.replicas_in_touch < current_.most_replicas ? std::min(missing_since_, now) : never;
    // With the primary itself, this many make a majority.
    listed_majority_ = (vitals.replicas.value_or(0) + 1) / 2;
    current_.confirmations = std::max(current_.confirmations, listed_majority_);
    const bool short_now = !settings_.replicas && listed_majority_ < current_.confirmations;
    short_since_ = short_now ? std::min(short_since_, now) : never;
}

void Primary::accept_shortage() {
    current_.confirmations = listed_majority_;
    short_since_ = never;
}

void Primary::write_off_stale_replicas(Instant now) {
    if (missing_since_ <= now - longest_absence) {
        current_.most_replicas = 0;
        missing_since_ = never;
    }
}

Instant Primary::grants_from(Span lease) const {
    const Span least = settings_.min_uptime.value();
    if (least == Span::zero()) {
        return Instant::min();
    }
    return std::max(current_.started + (current_.has_predecessor ? std::max(least, lease) : least),
                    last_loading_ + least);
}

} // namespace latchkey::redis
