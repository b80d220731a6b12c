// Exclusion and fencing, for everything that runs under a lease.
//
//     granted OBJECT token asked weight capacity limit    `limit` is 0 for a lease that renews
//     valid OBJECT token                                  valid() was true at this time or later
//     downgraded OBJECT token weight                      it weighs less from this time or later
//
// A lease never becomes valid again, so it was valid from its grant to its last `valid`.

#include "torture/check/rules.hpp"

#include <latchkey/client_options.hpp>

#include <algorithm>
#include <utility>

namespace latchkey::torture {
namespace {

struct Hold {
    const Record* grant = nullptr;
    const Record* last_valid = nullptr;
    const Record* downgrade = nullptr;

    [[nodiscard]] std::int64_t weight_at(Time time) const {
        return (downgrade != nullptr && downgrade->time < time ? *downgrade : *grant)["weight"];
    }
};

using HoldKey = std::pair<std::string_view, std::int64_t>;

std::map<HoldKey, const Record*> last_of_each(const Records& records) {
    std::map<HoldKey, const Record*> last;
    for (const Record* record : records) {
        last[{record->who, (*record)["token"]}] = record;
    }
    return last;
}

std::vector<Hold> holds_of(const Index& index, std::string_view object, const Records& grants) {
    auto last_valid = last_of_each(index.of("valid", object));
    auto downgrades = last_of_each(index.of("downgraded", object));
    std::vector<Hold> holds;
    for (const Record* grant : grants) {
        const HoldKey key{grant->who, (*grant)["token"]};
        holds.push_back({grant, last_valid[key], downgrades[key]});
    }
    return holds;
}

/// The one gap that a restart leaves: the holder could not hear of it, and the new one could not
/// know of it, and waited only for `min_uptime`.
bool missed_a_restart(const Index& index, const Record& old, const Record& next) {
    const Record* wipe = index.wipe_between(old.object, old.time_of("asked"), next.time);
    if (wipe == nullptr) {
        return false;
    }
    const Time killed = wipe->time_of("from");
    const bool knew_the_server =
        std::ranges::any_of(index.of("granted", old.object), [&](const Record* grant) {
            return grant->who == next.who && grant->time < killed;
        });
    return !knew_the_server && next.time - killed >= ClientOptions{}.min_uptime.value() &&
           index.hindered_between(old.who, wipe->time, next.time);
}

void check_exclusion(const Index& index, const std::vector<Hold>& holds, Findings& findings) {
    std::vector<Hold> valid;
    for (const Hold& hold : holds) {
        if (hold.last_valid == nullptr) {
            continue;
        }
        const Record& grant = *hold.grant;
        std::erase_if(valid, [&](const Hold& old) { return old.last_valid->time < grant.time; });
        std::int64_t room = grant["capacity"] - grant["weight"];
        std::int64_t unaware = 0;
        Records evidence;
        for (const Hold& old : valid) {
            room -= old.weight_at(grant.time);
            unaware += missed_a_restart(index, *old.grant, grant) ? old.weight_at(grant.time) : 0;
            evidence.insert(evidence.end(), {old.grant, old.last_valid});
        }
        if (room + unaware < 0) {
            evidence.push_back(&grant);
            accuse(findings, Rule::exclusion, evidence);
        } else if (room < 0) {
            ++findings.excused["a new client was granted after a restart without data, while the "
                               "holder was stopped or cut off"];
        }
        valid.push_back(hold);
    }
}

/// Holds that may overlap are in order only if one was granted before the other was asked for.
bool is_earlier(const Hold& first, const Hold& second) {
    const Record& one = *first.grant;
    const Record& other = *second.grant;
    const bool exclusive = first.last_valid != nullptr && second.last_valid != nullptr &&
                           one["weight"] + other["weight"] > one["capacity"];
    return one.time < (exclusive ? other.time : other.time_of("asked"));
}

void check_tokens(const std::vector<Hold>& holds, Findings& findings) {
    std::map<std::int64_t, const Hold*> by_token;
    for (const Hold& hold : holds) {
        const std::int64_t token = (*hold.grant)["token"];
        if (token <= 0 || token >= std::int64_t{1} << 53U) {
            accuse(findings, Rule::tokens, {hold.grant});
        }
        for (auto old = by_token.lower_bound(token); old != by_token.end(); ++old) {
            if (old->first == token || is_earlier(*old->second, hold)) {
                accuse(findings, Rule::tokens, {old->second->grant, hold.grant});
                break;
            }
        }
        by_token.emplace(token, &hold);
    }
}

void check_limits(const std::vector<Hold>& holds, Findings& findings) {
    for (const auto& [grant, last_valid, downgrade] : holds) {
        const Time limit = grant->time_of("limit");
        if (limit > 0s && last_valid != nullptr && last_valid->time > grant->time + limit) {
            accuse(findings, Rule::fixed_lease, {grant, last_valid});
        }
    }
}

/// Tokens otherwise follow a clock in microseconds, so only a turn gives a lock the very next one.
int count_shared_turns(const Records& grants) {
    int shared = 0;
    for (std::size_t at = 1; at < grants.size(); ++at) {
        const Record& before = *grants[at - 1];
        const Record& grant = *grants[at];
        if (grant["capacity"] == 1 && grant.who == before.who) {
            shared += grant["token"] == before["token"] + 1 ? 1 : 0;
        }
    }
    return shared;
}

} // namespace

void check_holds(const Index& index, Findings& findings) {
    for (const auto& [object, grants] : index.all("granted")) {
        const auto holds = holds_of(index, object, grants);
        check_exclusion(index, holds, findings);
        check_tokens(holds, findings);
        check_limits(holds, findings);
        findings.seen["leases"] += static_cast<int>(holds.size());
        findings.seen["locks passed on within a turn"] += count_shared_turns(grants);
        findings.seen["downgrades"] += static_cast<int>(index.of("downgraded", object).size());
        findings.seen["leases lost"] += static_cast<int>(index.of("lost", object).size());
    }
}

} // namespace latchkey::torture
