#pragma once

#include "redis/vitals.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace latchkey::redis {

/// What is known of the process that serves as a primary, and how far its word counts: how many
/// replicas must confirm it, and from when its grants may be taken. It does no I/O.
class Primary {
public:
    /// How long replicas must be missing or behind before fewer will do. By then a failover that
    /// took one of them is known to those who could vouch for this primary.
    static constexpr Span longest_shortage = std::chrono::seconds{2};

    explicit Primary(const Settings& settings) : settings_{settings} {}

    void observe(const Vitals& vitals, Instant now);
    void observe_wait(int acknowledged, Instant now);
    /// It is still reading its data, and so tells no holder of a loss.
    void observe_loading(Instant now) { last_loading_ = now; }

    [[nodiscard]] const std::string& run_id() const { return current_.run_id; }

    /// All that keep up, as a failover may promote any, and at least a majority. It rises as soon
    /// as more are seen to keep up, and falls only by `accept_shortage`.
    [[nodiscard]] int confirmations() const {
        return settings_.replicas.value_or(current_.confirmations);
    }
    [[nodiscard]] bool lists_too_few() const { return short_since_ != never; }
    /// The timeout of the next `WAIT`, when they have been falling short for this long.
    [[nodiscard]] Span next_wait(Span waited) const;
    [[nodiscard]] bool has_long_been_short(Instant now) const {
        return short_since_ <= now - longest_shortage || has_long_had_stragglers(now);
    }
    /// Others have vouched for it.
    void accept_shortage(Instant now);

    /// A replica is gone, silent or not waited for. It may be promoted while the others go on
    /// confirming.
    [[nodiscard]] bool misses_a_replica() const {
        return missing_since_ != never || (!settings_.replicas && current_.confirmations < listed_);
    }
    /// Others have vouched for it, so a replica that is too stale to be promoted counts no more.
    void write_off_stale_replicas(Instant now);

    /// Until then, someone may still believe in a lease that this process never heard of.
    [[nodiscard]] Instant grants_from(Span lease) const;

private:
    struct Process {
        std::string run_id{};
        Instant started = Instant::min();
        int confirmations = 0;
        int most_replicas = 0;
        std::int64_t offset = 0;
        bool has_predecessor = false;
    };

    /// No `WAIT` has reached so many replicas since then.
    struct Unmet {
        int replicas = 0;
        Instant since = never;
    };

    /// With the primary itself, this many make one.
    [[nodiscard]] int majority() const { return (listed_ + 1) / 2; }
    /// The latest `WAIT` reached a majority, but not all.
    [[nodiscard]] bool has_stragglers() const {
        return !settings_.replicas && majority() <= acknowledged_ &&
               acknowledged_ < current_.confirmations;
    }
    [[nodiscard]] bool has_long_had_stragglers(Instant now) const {
        return has_stragglers() && unmet_.replicas == current_.confirmations &&
               unmet_.since <= now - longest_shortage;
    }

    const Settings& settings_;
    Process current_;
    /// A stale address can lead back to a deposed primary, which must not get a fresh start.
    std::vector<Process> earlier_;
    int listed_ = 0;
    int acknowledged_ = 0;
    /// It outlasts `accept_shortage`, so that a replica which only seemed to be back costs no
    /// pause.
    Unmet unmet_;
    Instant last_wait_ = Instant::min();
    Instant short_since_ = never;
    Instant missing_since_ = never;
    Instant last_loading_ = Instant::min();
};

} // namespace latchkey::redis
