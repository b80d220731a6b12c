#include "inspect/findings.hpp"

#include "redis/greeting.hpp"
#include "redis/primary.hpp"
#include "redis/scan.hpp"
#include "redis/vitals.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace latchkey {

std::string_view to_string(Health health) {
    constexpr auto names =
        std::to_array<std::string_view>({"ok", "warning", "problem", "unreachable"});
    return names.at(std::to_underlying(health));
}

namespace inspect {
namespace {

constexpr std::chrono::milliseconds slow_round_trip{50};

struct Advice {
    Health health = Health::ok;
    std::string fact;
    std::string meaning;
    std::string fix{};

    Finding on(std::string_view topic) && {
        return {.topic = std::string{topic},
                .health = health,
                .fact = std::move(fact),
                .meaning = std::move(meaning),
                .fix = std::move(fix)};
    }
};

class Judge {
public:
    Judge(const Examination& server, const redis::Settings& settings)
        : server_{server}, settings_{settings}, vitals_{redis::read_vitals(server.info)} {}

    [[nodiscard]] Advice version() const {
        return {Health::ok,
                printable(fmt::format("{} {}, {}", server_.hello.field("server").text,
                                      server_.hello.field("version").text,
                                      server_.hello.field("mode").text)),
                "It has all that latchkey needs."};
    }

    [[nodiscard]] Advice round_trip() const {
        const bool slow = server_.round_trip >= slow_round_trip;
        return {slow ? Health::warning : Health::ok,
                fmt::format("{:.2f} ms",
                            std::chrono::duration<double, std::milli>{server_.round_trip}.count()),
                slow ? "Each grant takes at least this long, and a short lease is easily lost. It "
                       "never makes a grant unsafe."
                     : "Each grant takes at least this long. Delay never makes a grant unsafe.",
                slow ? "Move the server closer, or keep leases above twenty round trips." : ""};
    }

    [[nodiscard]] Advice permissions() const {
        if (!server_.lacks_for_cluster.empty()) {
            return {Health::problem, "the user lacks" + server_.lacks_for_cluster,
                    "The client cannot follow the cluster through a failover or a resharding.",
                    "Give the ACL user" + server_.lacks_for_cluster + "."};
        }
        if (!server_.lacks_for_operators.empty()) {
            return {Health::ok, "enough for locking, without" + server_.lacks_for_operators,
                    "No script can be stopped half-way. This user cannot list everything.",
                    "For ls, top and show, give an operator's user" + server_.lacks_for_operators +
                        "."};
        }
        return {Health::ok, "all that is needed", "No script can be stopped half-way."};
    }

    [[nodiscard]] Advice eviction() const {
        const std::string policy = "maxmemory-policy is " + printable(vitals_.eviction_policy);
        if (!vitals_.evicts) {
            return hidden(settings_.allow_eviction, "allow_eviction=true",
                          "A server that evicts keys can drop a held lock, and grant it again.");
        }
        if (*vitals_.evicts) {
            return {settings_.allow_eviction ? Health::warning : Health::problem,
                    policy + ", and maxmemory is " + info("maxmemory_human"),
                    "When it is full it can drop a held lock, and grant it again. " +
                        verdict(settings_.allow_eviction, "allow_eviction=true"),
                    "Set maxmemory-policy to noeviction, or give locks a server of their own."};
        }
        if (number("maxmemory") > 0 && number("used_memory") >= number("maxmemory")) {
            return {Health::warning, policy + ", and the server is full",
                    "No lock is dropped, and holders still renew and release, but other programs' "
                    "writes fail.",
                    "Raise maxmemory, or free some memory."};
        }
        return {Health::ok, number("maxmemory") > 0 ? policy : "there is no memory limit",
                "No held lock is ever dropped to make room."};
    }

    [[nodiscard]] Advice persistence() const {
        const std::string loss = "holds, latches, barriers, job histories and the record of each "
                                 "once, which then runs again. Tokens still rise.";
        if (info("aof_enabled").empty()) {
            return {Health::warning, "unknown, as INFO does not tell", "A restart may lose " + loss,
                    "Make sure in the service's own settings that appendonly is yes."};
        }
        if (info("aof_last_write_status") == "err" || info("rdb_last_bgsave_status") == "err") {
            return {Health::warning, "its last write to disk failed",
                    "It may refuse all writes until one succeeds, and leases then run out.",
                    "See the server's log, and check the disk's space and permissions."};
        }
        if (number("aof_enabled") == 0) {
            const bool snapshots = !server_.snapshots.empty();
            return {Health::warning,
                    snapshots ? "appendonly is no; it only takes snapshots" : "appendonly is no",
                    (snapshots ? "A restart loses the latest " : "A restart can lose all ") + loss,
                    "Set appendonly to yes."};
        }
        if (server_.appendfsync == "always") {
            return {Health::ok, "appendonly is yes, with appendfsync always",
                    "A restart loses nothing."};
        }
        return {Health::ok,
                "appendonly is yes, with appendfsync " + (server_.appendfsync.empty()
                                                              ? "unknown, as CONFIG is denied"
                                                              : printable(server_.appendfsync)),
                "A restart keeps the objects. A power cut can lose the last seconds' grants.",
                "To close that gap, set appendfsync to always."};
    }

    [[nodiscard]] Advice restarts() const {
        const bool waived = settings_.min_uptime == Duration{};
        const std::string risk = "After a restart, a lock that is still held can be granted again.";
        if (!vitals_.age) {
            return hidden(waived, "min_uptime=0", risk);
        }
        const std::string fact =
            fmt::format("up for {}, and min_uptime is {}",
                        to_string(std::chrono::seconds{number("uptime_in_seconds")}),
                        to_string(settings_.min_uptime));
        if (waived) {
            return {Health::warning, fact, risk, "Take min_uptime=0 out of the URL."};
        }
        return {Health::ok, fact,
                "After a restart, grants wait until holders that can reach it know of their loss."};
    }

    [[nodiscard]] Advice replicas() const {
        if (vitals_.is_replica) {
            return {Health::problem,
                    fmt::format("it is itself a replica, of {}:{}", info("master_host"),
                                info("master_port")),
                    "A replica cannot grant anything. The client refuses it.",
                    "Name the primary in the URL."};
        }
        const int online = vitals_.replicas.value_or(0);
        redis::Primary primary{settings_};
        primary.observe(vitals_, redis::Clock::now());
        const int needed = primary.confirmations();
        const std::string risk = "A failover can give a held lock to a second holder.";
        if (needed > 0 && !server_.allows_wait) {
            return {Health::problem, "WAIT is denied", risk + " " + verdict(false, "replicas=0"),
                    "Allow WAIT: +wait in the ACL."};
        }
        if (!vitals_.replicas) {
            return hidden(settings_.replicas.has_value(), "replicas=N",
                          "With too few replicas awaited, a failover can lose a held lock.");
        }
        const std::string fact = fmt::format("{} online, and a grant waits for {}", online, needed);
        if (needed > online) {
            return {Health::problem, fact, "All work stops until enough are back.",
                    "Bring the replicas back, or lower replicas= in the URL."};
        }
        if (const int silent = silent_replicas(); needed > online - silent) {
            return {Health::problem, fmt::format("{}, but {} not acknowledging", fact, silent),
                    "All work stops until enough answer, or the server drops them.",
                    "Check the replicas, and the network to them."};
        }
        if (needed == 0 && online > 0) {
            return {Health::warning, fact, risk, "Take replicas=0 out of the URL."};
        }
        if (online == 0) {
            return {settings_.service.empty() ? Health::ok : Health::warning, "none online",
                    "No grant is copied, and locking stops while this server is down.",
                    "To ride out its failure, add a replica."};
        }
        if (needed < online) {
            return {
                Health::warning, fact,
                "A failover can lose a grant, if it promotes a replica that was not waited for.",
                settings_.replicas ? "Take replicas= out of the URL."
                                   : "Check the replicas that do not acknowledge."};
        }
        return {Health::ok, fact, "A failover to one that keeps up loses no grant."};
    }

private:
    [[nodiscard]] int silent_replicas() const {
        return vitals_.replicas.value_or(0) - static_cast<int>(vitals_.offsets_in_touch.size());
    }

    [[nodiscard]] std::string info(std::string_view name) const {
        return printable(redis::cut(redis::value_in(server_.info, name, '\n', ':'), '\r').first);
    }

    [[nodiscard]] std::int64_t number(std::string_view name) const {
        return redis::read_number<std::int64_t>(info(name)).value_or(0);
    }

    static std::string verdict(bool waived, std::string_view waiver) {
        return waived ? fmt::format("{} accepts that risk.", waiver)
                      : fmt::format("The client refuses it, unless the URL has {}.", waiver);
    }

    static Advice hidden(bool waived, std::string_view waiver, const std::string& risk) {
        return {waived ? Health::warning : Health::problem, "unknown, as INFO does not tell",
                risk + " " + verdict(waived, waiver), "Allow INFO: +info in the ACL."};
    }

    const Examination& server_;
    const redis::Settings& settings_;
    redis::Vitals vitals_;
};

} // namespace

std::vector<Finding> judge(const Examination& server, const redis::Settings& settings) {
    if (const auto misfit = redis::find_misfit(server.hello, settings)) {
        return {finding_of("version", *misfit)};
    }
    const Judge judge{server, settings};
    return {judge.version().on("version"),
            judge.round_trip().on("round_trip"),
            server.denial ? finding_of("permissions", *server.denial)
                          : judge.permissions().on("permissions"),
            judge.eviction().on("eviction"),
            judge.persistence().on("persistence"),
            judge.restarts().on("restarts"),
            judge.replicas().on("replicas")};
}

// A refusal's message is the cause, a semicolon and the remedy.
Finding finding_of(std::string_view topic, const redis::Failure& failure) {
    if (!failure.is_refusal()) {
        return Advice{Health::unreachable, failure.message,
                      "Nothing is granted or renewed there, so leases run out.",
                      "Check the URL, the network, and the server's log."}
            .on(topic);
    }
    const auto end = std::min(failure.message.rfind("; "), failure.message.size());
    std::string fix = end == failure.message.size() ? "See the server's log and settings"
                                                    : failure.message.substr(end + 2);
    fix.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(fix.front())));
    return Advice{Health::problem, failure.message.substr(0, end),
                  "The client cannot work there, and so grants nothing.", fix + "."}
        .on(topic);
}

} // namespace inspect
} // namespace latchkey
