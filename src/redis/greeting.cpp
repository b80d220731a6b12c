#include "redis/greeting.hpp"

#include "redis/scan.hpp"
#include "scripts/rights.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

namespace latchkey::redis {
namespace {

constexpr int oldest_major_version = 7;

} // namespace

std::optional<Failure> find_misfit(const Reply& hello, const Settings& settings) {
    const std::string& version = hello.field("version").text;
    const std::string& mode = hello.field("mode").text;
    if (read_number<int>(cut(version, '.').first) < oldest_major_version) {
        return refusal(fmt::format("the server has version {}; use Redis 7.0 or later, or Valkey",
                                   printable(version)));
    }
    if (mode == "sentinel") {
        return refusal("this is a Sentinel; write the URL as redis+sentinel://host:port/service");
    }
    if (mode == "cluster" && settings.database != 0) {
        return refusal("a cluster has only database 0; keep programs apart with the prefix option");
    }
    return std::nullopt;
}

std::string rights_command(const Session& session) {
    return encode({"EVAL", scripts::rights.source, "0", session.ledger(0),
                   object_key(session.settings.prefix, "").text, session.channel(0)});
}

std::optional<Failure> find_missing_rights(const Reply& reply, const Settings& settings) {
    if (reply.is_error()) {
        return interpret(reply.text);
    }
    if (reply.text.empty()) {
        return std::nullopt;
    }
    return refusal(fmt::format("the ACL user may not run {0} on latchkey's keys and channels; give "
                               "it those commands, ~{1}:* and &{1}:*",
                               printable(reply.text), printable(settings.prefix)));
}

bool check_server(Connection& connection, const Reply& hello, const Session& session) {
    const Settings& settings = session.settings;
    if (const auto misfit = find_misfit(hello, settings)) {
        connection.close(*misfit);
        return false;
    }
    if (settings.database != 0) {
        connection.add(encode({"SELECT", std::to_string(settings.database)}),
                       connection.fails_on_error());
    }
    // A script that is denied a command half-way keeps its earlier writes, so ask first.
    connection.add(rights_command(session), [&connection, &settings](Reply&& reply) {
        if (const auto missing = find_missing_rights(reply, settings)) {
            connection.close(*missing);
        }
    });
    return true;
}

} // namespace latchkey::redis
