#include "torture/run/gauges.hpp"

#include "redis/keyspace.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace latchkey::torture {
namespace {

constexpr const char* count_keys = R"(
local objects, ledgers, lasting = 0, 0, 0
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. ':*')) do
    if string.find(key, 'ledger', 1, true) then
        ledgers = ledgers + 1
    else
        objects = objects + 1
        lasting = lasting + (redis.call('PTTL', key) == -1 and 1 or 0)
    end
end
return { objects, ledgers, lasting })";

std::int64_t status_of(pid_t pid, std::string_view field) {
    std::ifstream status{fmt::format("/proc/{}/status", pid)};
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(field)) {
            return std::stoll(line.substr(field.size()));
        }
    }
    throw std::runtime_error{"the first worker has died"};
}

std::int64_t descriptors_of(pid_t pid) {
    return std::distance(std::filesystem::directory_iterator{fmt::format("/proc/{}/fd", pid)}, {});
}

} // namespace

void read_gauges(Stage& stage) {
    const auto flat = [&](std::string_view name, std::int64_t value, std::int64_t slack) {
        stage.journal.record("gauge", name, {{"value", value}, {"slack", slack}});
    };
    const auto bounded = [&](std::string_view name, std::int64_t value, std::int64_t limit) {
        stage.journal.record("bounded", name, {{"value", value}, {"limit", limit}});
    };

    // The slack is for what comes and goes: threads of jobs, and links to Sentinels.
    const pid_t pid = stage.seats.front().process().pid();
    flat("memory-kib", status_of(pid, "RssAnon:"), 512);
    flat("threads", status_of(pid, "Threads:"), 3);
    flat("descriptors", descriptors_of(pid), 3);

    std::int64_t objects = 0;
    std::int64_t ledgers = 0;
    std::int64_t lasting = 0;
    for (const test::Node* primary : stage.servers->primaries()) {
        const auto counts = primary->command({"EVAL", count_keys, "0", ClientOptions{}.prefix});
        objects += counts.elements.at(0).integer;
        ledgers += counts.elements.at(1).integer;
        lasting += counts.elements.at(2).integer;
    }
    // A restart without data takes the keys of the last `retention` with it, and would hide a slow
    // leak. So every key but a ledger must also have an expiry.
    flat("keys", objects, 30);
    bounded("keys-without-expiry", lasting, 0);
    bounded("ledgers", ledgers, redis::bucket_count);
}

} // namespace latchkey::torture
