#include "redis/primary.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::size_t max_remembered = 8;

} // namespace

void Primary::observe(const Vitals& vitals, Instant now) {
    if (vitals.run_id != current_.run_id) {
        Process next{.run_id = vitals.run_id,
                     .started = vitals.age ? now - *vitals.age : Instant::min(),
                     .has_predecessor = !current_.run_id.empty()};
        const auto known = std::ranges::find(earlier_, vitals.run_id, &Process::run_id);
        if (known != earlier_.end()) {
            next = std::move(*known);
            earlier_.erase(known);
        } else if (earlier_.size() == max_remembered) {
            earlier_.erase(earlier_.begin());
        }
        earlier_.push_back(std::exchange(current_, std::move(next)));
        short_since_ = never;
    }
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

Instant Primary::grants_from(Span lease) const {
    const Span least = settings_.min_uptime.value();
    if (least == Span::zero()) {
        return Instant::min();
    }
    return current_.started + (current_.has_predecessor ? std::max(least, lease) : least);
}

} // namespace latchkey::redis
