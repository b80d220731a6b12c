// Phasers. Each record has `phase`, and `asked`, when its party began to join.
//
//     working PHASER             the party was registered, and had not begun to arrive
//     hook PHASER                at the start of the hook
//     hooked PHASER              at its end
//     completed PHASER has_hook  a wait for that phase returned

#include "torture/check/rules.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::torture {
namespace {

/// A phaser that was lost with the data starts again from phase 0, so two records may be of
/// different ones.
void accuse_unless_wiped(const Index& index, Rule rule, const Record& earlier, const Record& later,
                         Findings& findings) {
    const Time asked = std::min(earlier.time_of("asked"), later.time_of("asked"));
    if (index.wipe_between(later.object, asked, later.time)) {
        ++findings.excused["a phaser was lost with the data, and began anew"];
    } else {
        accuse(findings, rule, {&earlier, &later});
    }
}

void check_stragglers(const Index& index, const Records& working, Findings& findings) {
    for (const Record* straggler : working) {
        for (const auto* const kind : {"hook", "completed"}) {
            for (const Record* sign : index.of(kind, straggler->object)) {
                if (sign->time < straggler->time && (*sign)["phase"] >= (*straggler)["phase"]) {
                    accuse_unless_wiped(index, Rule::early_phase, *sign, *straggler, findings);
                }
            }
        }
    }
}

void check_hooks(const Index& index, const Records& hooks, Findings& findings) {
    std::map<std::int64_t, const Record*> latest;
    for (const Record* hook : hooks) {
        if (const Record* earlier = std::exchange(latest[(*hook)["phase"]], hook)) {
            accuse_unless_wiped(index, Rule::one_run, *earlier, *hook, findings);
        }
    }
}

void check_completion(const Index& index, const Record& completed, Findings& findings) {
    const auto is_its_hook = [&](const Record* hooked) {
        return (*hooked)["phase"] == completed["phase"] && hooked->time <= completed.time;
    };
    if (completed["has_hook"] != 0 &&
        std::ranges::none_of(index.of("hooked", completed.object), is_its_hook)) {
        accuse(findings, Rule::early_phase, {&completed});
    }
}

} // namespace

void check_phasers(const Index& index, Findings& findings) {
    for (const auto& [phaser, working] : index.all("working")) {
        check_stragglers(index, working, findings);
    }
    for (const auto& [phaser, hooks] : index.all("hook")) {
        check_hooks(index, hooks, findings);
    }
    for (const auto& [phaser, waits] : index.all("completed")) {
        for (const Record* completed : waits) {
            check_completion(index, *completed, findings);
            ++findings.seen["waits for a phase"];
        }
    }
    for (const auto& [phaser, drops] : index.all("dropped")) {
        findings.seen["parties told that they were dropped"] += static_cast<int>(drops.size());
    }
}

} // namespace latchkey::torture
