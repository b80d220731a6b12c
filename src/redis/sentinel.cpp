#include "redis/locator.hpp"
#include "redis/scan.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

/// Sentinels ping once a second.
constexpr std::int64_t longest_silence_ms = 1500;

/// What one Sentinel thinks.
struct View {
    Endpoint primary;
    std::int64_t epoch = 0;
    /// It has begun a failover, and not yet promoted anyone.
    bool undecided = false;
    /// It hears from the primary, and has no doubts about it.
    bool content = false;
};

Endpoint endpoint_of(const Reply& host, const Reply& port) {
    return {.host = host.text, .port = read_number<std::uint16_t>(port.text).value_or(0)};
}

std::vector<View> read_views(const Poll::Responses& responses) {
    std::vector<View> views;
    for (const Poll::Response& response : responses) {
        if (response.replies.empty()) {
            continue;
        }
        const Reply& state = response.replies[0];
        const auto number = [&state](std::string_view name) {
            return read_number<std::int64_t>(state.field(name).text).value_or(0);
        };
        const std::string& flags = state.field("flags").text;
        const Endpoint primary = endpoint_of(response.replies[1][0], response.replies[1][1]);
        const bool failing_over = flags.contains("failover_in_progress");
        // Until a failover is over, `state` is still that of the old primary.
        const bool promoted = primary != endpoint_of(state.field("ip"), state.field("port"));
        const bool hears = flags == "master" && number("last-ok-ping-reply") < longest_silence_ms;
        if (primary.port != 0) {
            views.push_back({.primary = primary,
                             .epoch = number("config-epoch"),
                             .undecided = failing_over && !promoted,
                             .content = hears || promoted});
        }
    }
    return views;
}

View newest_of(const std::vector<View>& views) {
    return std::ranges::max(views, {},
                            [](const View& view) { return std::pair{view.epoch, view.undecided}; });
}

/// Whether most are content with it, and none knows of a failover from it.
bool is_upheld(const Poll::Responses& responses, const Endpoint& primary) {
    const std::vector<View> views = read_views(responses);
    const auto upholds = [&](const View& view) { return view.content && view.primary == primary; };
    return 2 * std::ranges::count_if(views, upholds) > std::ssize(responses) &&
           newest_of(views).primary == primary && !newest_of(views).undecided;
}

// All are asked, since the one that runs a failover knows of it seconds before the others.
std::unique_ptr<Poll> ask_sentinels(const Session& session, Span patience,
                                    std::function<void(Poll::Responses)> done) {
    const Settings& settings = session.settings;
    return std::make_unique<Poll>(
        session, settings.endpoints,
        Login{.user = settings.sentinel_user, .password = settings.sentinel_password},
        std::vector{encode({"SENTINEL", "MASTER", settings.service}),
                    encode({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", settings.service})},
        patience, std::move(done));
}

Locator::Found choose(const Poll::Responses& responses, const std::string& service) {
    const std::vector<View> views = read_views(responses);
    if (views.empty()) {
        for (const Poll::Response& response : responses) {
            if (!response.mode.empty() && response.mode != "sentinel") {
                return refusal(response.endpoint.text() + " is not a Sentinel; name the Sentinels, "
                                                          "or write the URL as redis://host:port");
            }
        }
        Failure failure = reason_for_silence(responses);
        if (failure.code == "NOAUTH") {
            return refusal("the Sentinels want a password; give it as sentinel_password, since the "
                           "URL's own goes to the data servers only");
        }
        failure.message = fmt::format(
            "no Sentinel names a primary for {}: {}{}", quote(service), failure.message,
            failure.is_refusal() ? "; check the service's name, and note that Sentinels "
                                   "get sentinel_user and sentinel_password"
                                 : "");
        return failure;
    }
    const View newest = newest_of(views);
    if (newest.undecided) {
        return passing("a failover is under way");
    }
    return newest.primary;
}

} // namespace

Locator sentinel_locator(const Session& session) {
    const auto locate = [&session](Span patience, std::function<void(Locator::Found)> done) {
        auto poll = ask_sentinels(session, patience,
                                  [&session, done = std::move(done)](const Poll::Responses& all) {
                                      done(choose(all, session.settings.service));
                                  });
        // The rest of the patience is for the primary.
        poll->settle_for_one(std::min<Span>(patience / 2, std::chrono::seconds{1}));
        return poll;
    };
    const auto vouch = [&session](const Endpoint& primary, const std::string& /*run_id*/,
                                  std::function<void(bool)> done) {
        return ask_sentinels(session, witness_patience(session),
                             [primary, done = std::move(done)](const Poll::Responses& all) {
                                 done(is_upheld(all, primary));
                             });
    };
    return {.locate = locate, .vouch = vouch, .has_successors = [] { return true; }};
}

} // namespace latchkey::redis
