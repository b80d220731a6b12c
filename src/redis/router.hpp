#pragma once

#include "redis/cluster.hpp"
#include "redis/detour.hpp"
#include "redis/pipeline.hpp"
#include "redis/subscriber.hpp"
#include "redis/topics.hpp"

#include <array>
#include <functional>
#include <list>
#include <map>
#include <string_view>
#include <vector>

namespace latchkey::redis {

/// Leads requests and subscriptions to the primary that serves their bucket. At first one node
/// serves them all, and that is all there is to it unless the node turns out to be in a cluster.
class Router {
public:
    struct Events {
        /// Pushes for these groups may have been missed, or their server has been replaced.
        std::function<void(const Groups&)> on_stale;
        std::function<void(std::string_view)> on_message;
    };

    Router(Session& session, Events events);

    void submit(Request&& request);

    /// Counts a record of this client, whose pushes are then listened for.
    void add_record(std::uint16_t bucket);
    void remove_record(std::uint16_t bucket);
    /// Counts holds, whose servers are then watched for a restart.
    void count_holds(int change);

    /// A record under a foreign key gets no pushes, and listens to a topic instead.
    [[nodiscard]] Topics& topics() { return topics_; }
    /// For a topic that has a listener. It ends a moment after the last one has gone.
    void subscribe(const Key& topic);

    [[nodiscard]] const Pipeline& pipeline_of(std::uint16_t bucket) const {
        return owner_of(bucket).pipeline;
    }
    /// A request from before then may have gone to a primary that has since been deposed.
    [[nodiscard]] Instant rerouted_at() const { return rerouted_at_; }
    /// Why the bucket's requests are not being answered, if that is known.
    [[nodiscard]] std::optional<Failure> trouble(std::uint16_t bucket) const;

    [[nodiscard]] bool has_backlog() const;
    /// Sends lazy requests now, and tacit ones again.
    void hurry();
    void hurry(std::uint16_t bucket) { owner_of(bucket).pipeline.hurry(); }
    /// Whether all is answered, but for servers that have failed a connection since `since`.
    [[nodiscard]] bool is_drained(Instant since) const;

private:
    struct Node {
        Node(Router& router, Endpoint at, Locator locator);

        /// To a group or a topic.
        void listen(const auto& channel);

        Endpoint address;
        Pipeline pipeline;
        Subscriber subscriber;
    };

    [[nodiscard]] Node& owner_of(std::uint16_t bucket) const {
        return *owners_[bucket < owners_.size() ? bucket : 0];
    }
    void make_room_for(std::uint16_t bucket);
    Node& node_at(const Endpoint& address);
    [[nodiscard]] Locator locator_for(const Endpoint& address);
    void doubt();
    void on_map(const SlotMap& map);
    void on_redirect(std::uint16_t bucket, const Failure& redirect);
    void assign(std::uint16_t bucket, const Endpoint& address);
    void move_strays();
    void listen_for_records();
    void tend_topics();
    void on_tick();

    Session& session_;
    Events events_;
    Cluster cluster_;
    std::list<Node> nodes_;
    /// Takes in the foreign buckets once one of them is used.
    std::vector<Node*> owners_;
    std::array<std::int32_t, bucket_count> records_{};
    /// Buckets that have had a record since subscriptions were last trimmed.
    Groups used_;
    Topics topics_;
    std::map<std::uint16_t, Detour> detours_;
    Timer tick_;
    Instant trimmed_at_{};
    Instant rerouted_at_{};
};

} // namespace latchkey::redis
