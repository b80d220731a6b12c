#include "redis/cluster.hpp"

#include "redis/backoff.hpp"
#include "redis/scan.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::chrono::milliseconds longest_interval{400};
constexpr std::size_t nodes_asked = 2;

std::optional<Endpoint> read_node(const Reply& node, const Endpoint& source) {
    const std::string& host = node[0].text;
    if (host == "?" || node[1].integer < 1 || node[1].integer > UINT16_MAX) {
        return std::nullopt;
    }
    return Endpoint{.host = host.empty() ? source.host : host,
                    .port = static_cast<std::uint16_t>(node[1].integer)};
}

/// Whether a reply to `CLUSTER NODES` shows that node as a primary that its sender hears from.
bool is_in_good_standing(std::string_view nodes, std::string_view id) {
    while (!nodes.empty()) {
        std::string_view line = take_until(nodes, '\n');
        std::array<std::string_view, 9> words;
        std::ranges::generate(words, [&line] { return take_until(line, ' '); });
        const auto [node, address, flags, follows, unanswered_ping, pong, epoch, link, slots] =
            words;
        if (node == id) {
            return flags == "master" && unanswered_ping == "0" && link == "connected" &&
                   !slots.empty();
        }
    }
    return false;
}

} // namespace

SlotMap SlotMap::read(const Reply& reply, const Endpoint& source) {
    SlotMap map;
    std::set<Endpoint> nodes;
    for (const Reply& range : reply.elements) {
        for (std::size_t index = 2; index < range.elements.size(); ++index) {
            const auto node = read_node(range[index], source);
            if (node && index == 2) {
                map.ranges.push_back({.first = range[0].integer,
                                      .last = range[1].integer,
                                      .primary = *node,
                                      .node_id = range[index][2].text});
            }
            if (node) {
                nodes.insert(*node);
                map.has_replicas = map.has_replicas || index > 2;
            }
        }
    }
    std::ranges::sort(map.ranges, {}, &Range::last);
    map.nodes.assign_range(nodes);
    return map;
}

const Endpoint* SlotMap::primary_of(std::uint16_t bucket) const {
    const std::int64_t slot = slot_of(bucket);
    const auto range = std::ranges::lower_bound(ranges, slot, {}, &Range::last);
    return range != ranges.end() && range->first <= slot ? &range->primary : nullptr;
}

Cluster::Cluster(Session& session, Events events)
    : session_{session}, events_{std::move(events)}, next_{session.loop, [this] { ask(); }} {}

void Cluster::refresh() {
    wanted_again_ = poll_ != nullptr;
    if (!poll_) {
        next_.set_by(last_asked_ + interval_);
    }
}

// The URL's own address stays a candidate, since it may be a name that outlives every node.
void Cluster::ask() {
    std::vector<Endpoint> candidates = map_.nodes;
    const Endpoint& seed = session_.settings.endpoints.front();
    if (!std::ranges::contains(candidates, seed)) {
        candidates.push_back(seed);
    }
    std::ranges::rotate(candidates,
                        std::next(candidates.begin(),
                                  static_cast<std::ptrdiff_t>(++rotation_ % candidates.size())));
    // After a failure everyone gets a turn, as the suspects may be all that is left.
    if (!trouble_) {
        std::ranges::stable_partition(
            candidates, [this](const Endpoint& each) { return !events_.is_suspect(each); });
    }
    candidates.resize(std::min(candidates.size(), nodes_asked));
    // Doubt that goes on means an outage, in which every client asks.
    const Instant now = Clock::now();
    const bool at_once = now - std::exchange(last_asked_, now) < 2 * interval_;
    interval_ = at_once ? doubled(interval_, 1, longest_interval) : shortest_interval;
    poll_ = std::make_unique<Poll>(
        session_, candidates, session_.settings.login(), std::vector{encode({"CLUSTER", "SLOTS"})},
        witness_patience(session_), [this](const Poll::Responses& all) { on_responses(all); });
}

void Cluster::on_responses(const Poll::Responses& responses) {
    poll_.reset();
    trouble_ = reason_for_silence(responses);
    for (const Poll::Response& response : responses) {
        SlotMap map = response.replies.empty()
                          ? SlotMap{}
                          : SlotMap::read(response.replies[0], response.endpoint);
        if (!map.ranges.empty()) {
            trouble_.reset();
            map_ = std::move(map);
            events_.on_map(map_);
            break;
        }
    }
    if (std::exchange(wanted_again_, false)) {
        refresh();
    }
}

std::unique_ptr<Poll> Cluster::vouch(const Endpoint& primary,
                                     std::function<void(bool)> done) const {
    std::set<Endpoint> primaries;
    std::string id;
    for (const SlotMap::Range& range : map_.ranges) {
        primaries.insert(range.primary);
        id = range.primary == primary ? range.node_id : id;
    }
    // They are the ones who would elect its successor.
    std::vector<Endpoint> others{std::from_range, primaries};
    std::erase(others, primary);
    const auto judge = [id, done = std::move(done)](const Poll::Responses& all) {
        std::size_t votes = 1;
        bool disputed = id.empty();
        for (const Poll::Response& response : all) {
            if (!response.replies.empty()) {
                ++votes;
                disputed = disputed || !is_in_good_standing(response.replies[0].text, id);
            }
        }
        done(!disputed && 2 * votes > all.size() + 1);
    };
    return std::make_unique<Poll>(session_, others, session_.settings.login(),
                                  std::vector{encode({"CLUSTER", "NODES"})},
                                  witness_patience(session_), judge);
}

} // namespace latchkey::redis
