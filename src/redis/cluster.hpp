#pragma once

#include "redis/locator.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace latchkey::redis {

/// What a node says about who serves which slots.
struct SlotMap {
    struct Range {
        std::int64_t first;
        std::int64_t last;
        Endpoint primary;
        std::string node_id;
    };

    std::vector<Range> ranges{};
    /// Primaries and replicas.
    std::vector<Endpoint> nodes{};
    bool has_replicas = false;

    /// From a reply to `CLUSTER SLOTS` by the node at `source`.
    [[nodiscard]] static SlotMap read(const Reply& reply, const Endpoint& source);
    /// Null while nobody serves the bucket.
    [[nodiscard]] const Endpoint* primary_of(std::uint16_t bucket) const;
};

/// Keeps the slot map current, by asking a few nodes whenever there is cause for doubt.
class Cluster {
public:
    struct Events {
        std::function<void(const SlotMap&)> on_map;
        /// A node that has trouble of its own may be cut off, and is believed last.
        std::function<bool(const Endpoint&)> is_suspect;
    };

    Cluster(Session& session, Events events);

    /// Soon, and not too often.
    void refresh();

    /// Why the map could not be read the last time, if so.
    [[nodiscard]] const std::optional<Failure>& trouble() const { return trouble_; }

    /// As `Locator::vouch`.
    [[nodiscard]] std::unique_ptr<Poll> vouch(const Endpoint& primary,
                                              std::function<void(bool)> done) const;

private:
    static constexpr Span shortest_interval = std::chrono::milliseconds{100};

    void ask();
    void on_responses(const Poll::Responses& responses);

    Session& session_;
    Events events_;
    SlotMap map_;
    Timer next_;
    std::unique_ptr<Poll> poll_;
    std::optional<Failure> trouble_;
    Instant last_asked_{};
    Span interval_ = shortest_interval;
    std::size_t rotation_ = 0;
    bool wanted_again_ = false;
};

} // namespace latchkey::redis
