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
/// After so long without a `WAIT`, a replica that was behind gets its full time again.
constexpr Span longest_memory = std::chrono::seconds{10};

} // namespace

void Primary::observe(const Vitals& vitals, Instant now) {
    if (vitals.run_id != current_.run_id) {
        const Span warm_up = vitals.is_cluster_node ? cluster_warm_up : Span{};
        Process next{.run_id = vitals.run_id,
                     .started = vitals.age ? now - *vitals.age + warm_up : Instant::min(),
                     .most_replicas = current_.most_replicas, // they may be slow to join it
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
        unmet_ = {};
    }
    if (const int before = std::exchange(listed_, vitals.replicas.value_or(0)); listed_ < before) {
        // The one that left may have been promoted only now.
        short_since_ = never;
        unmet_ = {};
    }
    current_.most_replicas = std::max(current_.most_replicas, listed_);
    const bool misses_one = std::ssize(vitals.offsets_in_touch) < current_.most_replicas;
    missing_since_ = misses_one ? std::min(missing_since_, now) : never;

    // One that is loading a copy is listed and in touch, with an offset of 0 until it is done.
    const std::int64_t due = std::max(std::exchange(current_.offset, vitals.offset),
                                      std::min<std::int64_t>(vitals.offset, 1));
    const auto keeping_up = std::ranges::count_if(
        vitals.offsets_in_touch, [due](std::int64_t offset) { return offset >= due; });
    if (const int all = std::max(static_cast<int>(keeping_up), majority());
        all > current_.confirmations) {
        current_.confirmations = acknowledged_ = all;
    }
    const bool short_now = !settings_.replicas && listed_ < current_.confirmations;
    short_since_ = short_now ? std::min(short_since_, now) : never;
}

void Primary::observe_wait(int acknowledged, Instant now) {
    acknowledged_ = acknowledged;
    if (acknowledged >= unmet_.replicas || last_wait_ < now - longest_memory) {
        unmet_ = {};
    }
    if (acknowledged < current_.confirmations && unmet_.replicas != current_.confirmations) {
        unmet_ = {.replicas = current_.confirmations, .since = now};
    }
    last_wait_ = now;
}

// WAIT holds up the connection, so it is short, and is repeated. It grows for a replica that is
// far, but does not run past the time when work may go on without that one.
Span Primary::next_wait(Span waited) const {
    using namespace std::chrono_literals;
    const Span wanted = has_stragglers() ? std::min(waited, longest_shortage - waited) : waited;
    return lists_too_few() ? 100ms : std::clamp<Span>(wanted, 250ms, 1s);
}

void Primary::accept_shortage(Instant now) {
    const int enough = has_long_had_stragglers(now) ? acknowledged_ : current_.confirmations;
    current_.confirmations = std::min(enough, listed_);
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
