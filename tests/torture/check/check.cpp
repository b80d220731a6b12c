#include "torture/check/rules.hpp"

#include <algorithm>

namespace latchkey::torture {
namespace {

template <class Map>
const Map::mapped_type& at_or_empty(const Map& map, std::string_view key) {
    static const typename Map::mapped_type empty;
    const auto found = map.find(key);
    return found == map.end() ? empty : found->second;
}

} // namespace

std::string_view describe(Rule rule) {
    switch (rule) {
    case Rule::exclusion:
        return "valid leases exceeded the capacity";
    case Rule::fixed_lease:
        return "a fixed lease was valid past its limit";
    case Rule::tokens:
        return "a token did not rise";
    case Rule::early_latch:
        return "a latch counted more than it was told to";
    case Rule::lost_count:
        return "a latch lost a count that it had confirmed";
    case Rule::early_barrier:
        return "a barrier let a party pass early";
    case Rule::early_phase:
        return "a phase completed before all had arrived, or before its hook had run";
    case Rule::one_verdict:
        return "a generation had more than one verdict";
    case Rule::one_run:
        return "a tick, action, hook or once-only function ran twice";
    case Rule::early_done:
        return "call_once reported a success that had not happened";
    case Rule::progress:
        return "there was no progress after the faults ended";
    case Rule::no_errors:
        return "a worker met an error that no fault explains";
    case Rule::flat:
        return "a resource grew";
    }
    return {};
}

bool Findings::breaks(Rule rule) const {
    return std::ranges::find(violations, rule, &Violation::rule) != violations.end();
}

Index::Index(const History& history) {
    for (const Record& record : history) {
        Records& records = records_[record.kind][record.object];
        auto place = records.end();
        while (place != records.begin() && place[-1]->time > record.time) {
            --place;
        }
        records.insert(place, &record);
    }
}

const std::map<std::string_view, Records>& Index::all(std::string_view kind) const {
    return at_or_empty(records_, kind);
}

const Records& Index::of(std::string_view kind, std::string_view object) const {
    return at_or_empty(all(kind), object);
}

const Record* Index::wipe_between(std::string_view object, Time asked, Time seen) const {
    const Record* last = nullptr;
    for (const Record* wipe : of("wiped", object)) {
        if (asked < wipe->time && wipe->time_of("from") < seen) {
            last = wipe;
        }
    }
    return last;
}

bool Index::hindered_between(std::string_view who, Time from, Time to) const {
    const auto overlaps = [&](const Record* spell) {
        return from < spell->time && spell->time_of("from") < to;
    };
    return std::ranges::any_of(of("hindered", who), overlaps);
}

void accuse(Findings& findings, Rule rule, const Records& evidence) {
    Violation& violation = findings.violations.emplace_back(Violation{rule, {}});
    for (const Record* record : evidence) {
        violation.evidence.push_back(*record);
    }
}

Findings check(const History& history) {
    const Index index{history};
    Findings findings;
    for (const auto rules : {check_holds, check_latches, check_barriers, check_phasers, check_ticks,
                             check_once, check_progress, check_resources}) {
        rules(index, findings);
    }
    return findings;
}

} // namespace latchkey::torture
