#include <latchkey/client.hpp>

#include "engine/core.hpp"
#include "inspect/console.hpp"
#include "inspect/findings.hpp"
#include "redis/greeting.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace latchkey {
namespace inspect {
namespace {

using redis::encode;

redis::Span median_round_trip(Console& console) {
    std::array<redis::Span, 5> times{};
    for (redis::Span& time : times) {
        const redis::Instant start = redis::Clock::now();
        console.ask(encode({"PING"}));
        time = redis::Clock::now() - start;
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

bool is_denial(const redis::Reply& reply) {
    return reply.is_error() && redis::interpret(reply.text).is_refusal();
}

// Each of these commands changes nothing.
void try_rights(Console& console, Examination& found) {
    const redis::Session& session = console.session();
    const auto lacks = [&console](std::string_view right, const std::string& command) {
        return is_denial(console.ask(command)) ? fmt::format(" +{}", right) : "";
    };
    found.denial =
        redis::find_missing_rights(console.ask(redis::rights_command(session)), session.settings);
    if (const int database = session.settings.database; database != 0) {
        const redis::Reply reply = console.ask(encode({"SELECT", std::to_string(database)}));
        found.denial = reply.is_error() ? redis::interpret(reply.text) : found.denial;
    }
    found.allows_wait = !is_denial(console.ask(encode({"WAIT", "0", "1"})));
    found.lacks_for_operators = lacks("scan", encode({"SCAN", "0", "COUNT", "1"}));
    found.lacks_for_operators +=
        lacks("hscan", encode({"HSCAN", redis::object_key(session.settings.prefix, "").text, "0"}));
    if (session.clustered) {
        found.lacks_for_cluster = lacks("cluster|slots", encode({"CLUSTER", "SLOTS"}));
        found.lacks_for_cluster += lacks("cluster|nodes", encode({"CLUSTER", "NODES"}));
        found.lacks_for_cluster += lacks("asking", encode({"ASKING"}));
        found.lacks_for_cluster +=
            lacks("sunsubscribe", encode({"SUNSUBSCRIBE", session.channel(0)}));
    }
}

Examination examine(Console& console) {
    Examination found{.hello = console.hello(), .round_trip = median_round_trip(console)};
    const redis::Reply info = console.ask(encode({"INFO"}));
    found.info = info.is_error() ? "" : info.text;
    const redis::Reply config = console.ask(encode({"CONFIG", "GET", "appendfsync", "save"}));
    found.appendfsync = config.field("appendfsync").text;
    found.snapshots = config.field("save").text;
    try_rights(console, found);
    return found;
}

class Doctor {
public:
    explicit Doctor(engine::Engine& engine) : engine_{engine}, settings_{engine.settings()} {}

    std::vector<Finding> visit_all() && {
        const redis::Locator::Found found = locate();
        if (const auto* const failure = std::get_if<redis::Failure>(&found)) {
            add(settings_.address, finding_of("connection", *failure));
        } else if (Console first{engine_, std::get<redis::Endpoint>(found)};
                   first.session().clustered) {
            visit_shards(first);
        } else {
            visit(first);
        }
        return std::move(findings_);
    }

private:
    redis::Locator::Found locate() {
        if (settings_.service.empty()) {
            return settings_.endpoints.front();
        }
        const redis::Session session = side_session(engine_);
        std::unique_ptr<redis::Poll> poll;
        return engine_.block<redis::Locator::Found>([&](const auto& done) {
            poll = redis::sentinel_locator(session).locate(
                settings_.connect_timeout.value(), [&poll, done](redis::Locator::Found found) {
                    poll.reset();
                    done(std::move(found));
                });
        });
    }

    void visit(Console& console) {
        const Examination examination = examine(console);
        if (const auto failure = console.failure()) {
            add(console.endpoint().text(), finding_of("connection", *failure));
            return;
        }
        for (Finding& finding : judge(examination, settings_)) {
            add(console.endpoint().text(), std::move(finding));
        }
    }

    void visit_shards(Console& first) {
        const redis::Reply slots = first.ask(encode({"CLUSTER", "SLOTS"}));
        if (slots.type != redis::Reply::Type::array) {
            visit(first); // It tells why.
            return;
        }
        const auto map = redis::SlotMap::read(slots, first.endpoint());
        for (const redis::Endpoint& primary : primaries_of(map)) {
            Console shard{engine_, primary};
            visit(shard);
        }
        std::int64_t unserved = redis::slot_count;
        for (const redis::SlotMap::Range& range : map.ranges) {
            unserved -= range.last - range.first + 1;
        }
        if (unserved > 0) {
            add(settings_.address,
                {.topic = "slots",
                 .health = Health::problem,
                 .fact = fmt::format("{} slots have no primary", unserved),
                 .meaning = "Names that fall in them cannot be used, and as a rule no others.",
                 .fix = "Assign them, as redis-cli --cluster fix does."});
        }
    }

    void add(std::string_view server, Finding finding) {
        finding.server = printable(server);
        findings_.push_back(std::move(finding));
    }

    engine::Engine& engine_;
    const redis::Settings& settings_;
    std::vector<Finding> findings_;
};

/// For what no setting shows, such as a full disk or a silent replica.
Finding try_a_request(const Client& client) {
    try {
        client.ping();
        return {.fact = "a real request succeeded", .meaning = "The client accepts the server."};
    } catch (const Error& error) {
        return {.health = Health::problem,
                .fact = error.what(),
                .meaning = "Nothing is granted or renewed, so leases run out.",
                .fix = "Mend what the message names; the server's log may tell more."};
    }
}

} // namespace
} // namespace inspect

std::vector<Finding> Client::diagnose() const {
    std::vector<Finding> findings = inspect::Doctor{core_->engine()}.visit_all();
    if (std::ranges::all_of(findings,
                            [](const Finding& each) { return each.health <= Health::warning; })) {
        Finding& last = findings.emplace_back(inspect::try_a_request(*this));
        last.server = address();
        last.topic = "client";
    }
    return findings;
}

} // namespace latchkey
