#include "redis/router.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

/// How long a cluster's channel is kept after its last use, at least.
constexpr std::chrono::seconds trim_interval{2};

} // namespace

// The subscriber connects only where the pipeline has just found a fit primary.
Router::Node::Node(Router& router, Endpoint at, Locator locator)
    : address{std::move(at)},
      pipeline{router.session_,
               std::move(locator),
               {.on_vitals =
                    [this, &router](bool replaced) {
                        if (replaced) {
                            router.rerouted_at_ = Clock::now();
                            subscriber.disconnect();
                            router.events_.on_stale(subscriber.groups());
                            subscriber.announce_topics();
                        }
                        subscriber.connect(pipeline.endpoint());
                    },
                .on_doubt = [&router] { router.doubt(); },
                .on_redirect = std::bind_front(&Router::on_redirect, &router)}},
      subscriber{router.session_,
                 {.on_subscribed = router.events_.on_stale,
                  .on_message = router.events_.on_message,
                  .on_topic = std::bind_front(&Topics::announce, &router.topics_),
                  .on_deaf = [this, &router] {
                      if (router.session_.records > 0) {
                          pipeline.probe();
                          router.doubt();
                      }
                  }}} {}

void Router::Node::listen(const auto& channel) {
    subscriber.add(channel);
    if (!subscriber.active()) {
        pipeline.probe();
    }
}

Router::Router(Session& session, Events events)
    : session_{session}, events_{std::move(events)},
      cluster_{session,
               {.on_map = [this](const SlotMap& map) { on_map(map); },
                .is_suspect =
                    [this](const Endpoint& address) {
                        const auto node = std::ranges::find(nodes_, address, &Node::address);
                        return node != nodes_.end() && node->pipeline.trouble();
                    }}},
      tick_{session.loop, [this] { on_tick(); }} {
    owners_.assign(bucket_count, &node_at(session.settings.endpoints.front()));
}

// Most clients never use a foreign key, and are spared a table seventeen times the size.
void Router::make_room_for(std::uint16_t bucket) {
    if (bucket >= owners_.size()) {
        owners_.resize(bucket_count + slot_count, owners_.front());
        doubt();
    }
}

Router::Node& Router::node_at(const Endpoint& address) {
    const auto known = std::ranges::find(nodes_, address, &Node::address);
    return known != nodes_.end() ? *known
                                 : nodes_.emplace_back(*this, address, locator_for(address));
}

Locator Router::locator_for(const Endpoint& address) {
    if (!session_.settings.service.empty()) {
        return sentinel_locator(session_);
    }
    Locator locator = fixed_locator(session_, address);
    locator.vouch = [this, alone = locator.vouch](const Endpoint& primary,
                                                  const std::string& run_id,
                                                  std::function<void(bool)> done) {
        return session_.clustered ? cluster_.vouch(primary, std::move(done))
                                  : alone(primary, run_id, std::move(done));
    };
    locator.has_successors = [this] { return session_.cluster_has_replicas; };
    return locator;
}

void Router::submit(Request&& request) {
    const std::uint16_t bucket = request.key->bucket;
    make_room_for(bucket);
    const auto detour = detours_.find(bucket);
    if (detour != detours_.end() && !detour->second.is_over() && request.route == Route::usual) {
        detour->second.submit(std::move(request));
    } else {
        owners_.at(bucket)->pipeline.submit(std::move(request));
    }
}

void Router::add_record(std::uint16_t bucket) {
    ++session_.records;
    if (is_foreign(bucket)) {
        return;
    }
    ++records_.at(bucket);
    used_.set(bucket);
    owners_.at(bucket)->listen(session_.group_of(bucket));
    if (session_.clustered && !tick_.pending()) {
        tick_.set(Clock::now() + Pipeline::probe_interval);
    }
}

void Router::remove_record(std::uint16_t bucket) {
    --session_.records;
    if (!is_foreign(bucket)) {
        --records_.at(bucket);
    }
}

void Router::subscribe(const Key& topic) {
    topics_.want(topic);
    owner_of(topic.bucket).listen(topic);
    tick_.set_by(Clock::now() + Pipeline::probe_interval);
}

void Router::count_holds(int change) {
    session_.holds += change;
    if (session_.holds > 0 && !tick_.pending()) {
        tick_.set(Clock::now() + Pipeline::probe_interval);
    }
}

void Router::on_tick() {
    const Instant now = Clock::now();
    if (session_.clustered && now >= trimmed_at_ + trim_interval) {
        trimmed_at_ = now;
        for (std::uint16_t bucket = 0; bucket < bucket_count; ++bucket) {
            Subscriber& subscriber = owners_.at(bucket)->subscriber;
            if (subscriber.groups()[bucket] && !used_[bucket] && records_.at(bucket) == 0) {
                subscriber.remove(bucket);
            }
        }
        used_.reset();
        listen_for_records();
        std::erase_if(detours_, [](const auto& each) { return each.second.is_over(); });
    }
    tend_topics();
    bool listening = false;
    for (Node& node : nodes_) {
        listening = listening || node.subscriber.groups().any();
        if (session_.holds > 0 && node.subscriber.has_channels()) {
            node.pipeline.probe();
        }
    }
    if (session_.holds > 0 || (session_.clustered && (listening || session_.records > 0))) {
        tick_.set(now + Pipeline::probe_interval);
    }
}

void Router::doubt() {
    if (session_.clustered) {
        cluster_.refresh();
    }
}

void Router::on_map(const SlotMap& map) {
    session_.ever_connected = true;
    session_.cluster_has_replicas = map.has_replicas;
    const auto buckets = static_cast<std::uint16_t>(owners_.size());
    for (std::uint16_t bucket = 0; bucket < buckets; ++bucket) {
        if (const Endpoint* const primary = map.primary_of(bucket)) {
            assign(bucket, *primary);
        }
    }
    move_strays();
    for (auto node = nodes_.begin(); node != nodes_.end();) {
        const bool needed = std::ranges::contains(owners_, &*node);
        if (!needed) {
            node->pipeline.rest();
            node->subscriber.disconnect();
        }
        if (needed || std::ranges::contains(map.nodes, node->address)) {
            ++node;
            continue;
        }
        // Work that it has deferred still refers to it.
        const auto gone = std::make_shared<std::list<Node>>();
        gone->splice(gone->end(), nodes_, node++);
        session_.loop.discard(gone);
    }
}

void Router::on_redirect(std::uint16_t bucket, const Failure& redirect) {
    const auto on_moved = [this, bucket](const Endpoint& owner) {
        assign(bucket, owner);
        move_strays();
        cluster_.refresh();
    };
    if (redirect.kind == Failure::Kind::moved && redirect.target != owners_.at(bucket)->address) {
        on_moved(redirect.target);
        return;
    }
    const auto send = [this, bucket](Request request, const Endpoint& target) {
        Node& node = request.route == Route::asking ? node_at(target) : *owners_.at(bucket);
        node.pipeline.submit(std::move(request));
    };
    Detour& detour =
        detours_.try_emplace(bucket, session_, Detour::Roads{.send = send, .on_moved = on_moved})
            .first->second;
    Pipeline& pipeline = owners_.at(bucket)->pipeline;
    for (Request& request :
         pipeline.withdraw([bucket](std::uint16_t each) { return each == bucket; })) {
        request.route == Route::usual ? detour.submit(std::move(request))
                                      : pipeline.submit(std::move(request));
    }
}

void Router::assign(std::uint16_t bucket, const Endpoint& address) {
    Node*& owner = owners_.at(bucket);
    if (owner->address != address) {
        if (!is_foreign(bucket)) {
            owner->subscriber.remove(bucket);
        }
        owner = &node_at(address);
        rerouted_at_ = Clock::now();
    }
}

// A bucket's requests are with one node at a time, which is what keeps them in order.
void Router::move_strays() {
    for (Node& node : nodes_) {
        const auto strays = [&](std::uint16_t bucket) { return owners_.at(bucket) != &node; };
        for (Request& request : node.pipeline.withdraw(strays)) {
            submit(std::move(request));
        }
    }
    listen_for_records();
    tend_topics();
}

void Router::listen_for_records() {
    for (std::uint16_t bucket = 0; bucket < bucket_count; ++bucket) {
        if (records_.at(bucket) > 0) {
            owners_.at(bucket)->listen(bucket);
        }
    }
    tick_.set_by(Clock::now() + Pipeline::probe_interval);
}

// A subscription outlasts its listeners until the next tick, so a busy name keeps one throughout.
void Router::tend_topics() {
    for (Node& node : nodes_) {
        node.subscriber.remove_topics([&](const Key& topic) {
            return &owner_of(topic.bucket) != &node || !topics_.is_wanted(topic.text);
        });
    }
    for (const Key& topic : topics_.wanted()) {
        subscribe(topic);
    }
}

std::optional<Failure> Router::trouble(std::uint16_t bucket) const {
    if (cluster_.trouble() && cluster_.trouble()->is_refusal()) {
        return cluster_.trouble();
    }
    if (const auto detour = detours_.find(bucket);
        detour != detours_.end() && !detour->second.idle()) {
        return passing("its cluster slot is half moved");
    }
    return pipeline_of(bucket).trouble();
}

bool Router::has_backlog() const {
    return std::ranges::any_of(nodes_,
                               [](const Node& node) { return node.pipeline.has_backlog(); });
}

void Router::hurry() {
    for (Node& node : nodes_) {
        node.pipeline.hurry();
    }
}

bool Router::is_drained(Instant since) const {
    return std::ranges::all_of(nodes_,
                               [since](const Node& node) {
                                   return node.pipeline.idle() || node.pipeline.down_at() >= since;
                               }) &&
           std::ranges::all_of(detours_, [](const auto& each) { return each.second.idle(); });
}

} // namespace latchkey::redis
