#include "redis/greeting.hpp"

#include "scripts/rights.hpp"

#include <latchkey/text.hpp>

#include <fmt/core.h>

#include <charconv>

namespace latchkey::redis {
namespace {

constexpr int oldest_major_version = 7;

int major_version(std::string_view version) {
    int major = 0;
    std::from_chars(version.begin(), version.end(), major);
    return major;
}

} // namespace

void check_server(Connection& connection, const Reply& hello, const Settings& settings,
                  const Identity& identity, std::function<void()> on_fit) {
    const std::string& version = hello.field("version").text;
    if (major_version(version) < oldest_major_version) {
        connection.close(refusal(fmt::format(
            "the server has version {}; use Redis 7.0 or later, or Valkey", printable(version))));
        return;
    }
    if (hello.field("mode").text != "standalone") {
        connection.close(refusal(fmt::format("the server is in {} mode; name a single server",
                                             printable(hello.field("mode").text))));
        return;
    }
    if (settings.database != 0) {
        connection.send(encode({"SELECT", std::to_string(settings.database)}),
                        [&connection](Reply&& reply) {
                            if (reply.is_error()) {
                                connection.close(interpret(reply.text));
                            }
                        });
    }
    // A script that is denied a command half-way keeps its earlier writes, so ask first.
    const std::string ledger = ledger_key(settings.prefix);
    connection.send(
        encode({"EVAL", scripts::rights.source, "1", ledger, object_key(settings.prefix, "").text,
                channel_name(ledger, identity.id)}),
        [&connection, &settings, on_fit = std::move(on_fit)](Reply&& reply) {
            if (reply.is_error()) {
                connection.close(interpret(reply.text));
            } else if (!reply.text.empty()) {
                connection.close(refusal(fmt::format(
                    "the ACL user may not run {0} on latchkey's keys and channels; give it those "
                    "commands, ~{1}:* and &{1}:*",
                    printable(reply.text), printable(settings.prefix))));
            } else {
                on_fit();
            }
        });
}

} // namespace latchkey::redis
