// Latches and barriers.
//
//     counting LATCH id               before a count-down by one; an id counts once
//     counted LATCH id asked          after it was confirmed
//     left LATCH left count asked     what was left of `count`; 0 when a wait returned
//     vanished LATCH asked            a wait was broken
//
//     plain BARRIER                   it has no action
//     arriving BARRIER generation
//     acted BARRIER generation        at the end of the action
//     passed BARRIER generation index parties
//     broke BARRIER generation        it was told so, or broke it by timing out
//     unsure BARRIER generation asked lease    it was told that its verdict is no longer known

#include "torture/check/rules.hpp"

#include <set>

namespace latchkey::torture {
namespace {

void check_count(const Index& index, const Record& sight, Findings& findings) {
    std::set<std::int64_t> begun;
    for (const Record* counting : index.of("counting", sight.object)) {
        if (counting->time < sight.time) {
            begun.insert((*counting)["id"]);
        }
    }
    std::set<std::int64_t> confirmed;
    std::set<std::int64_t> kept;
    Records evidence;
    for (const Record* counted : index.of("counted", sight.object)) {
        if (counted->time < sight.time_of("asked")) {
            evidence.push_back(counted);
            confirmed.insert((*counted)["id"]);
            if (!index.wipe_between(sight.object, counted->time_of("asked"), sight.time)) {
                kept.insert((*counted)["id"]);
            }
        }
    }
    evidence.push_back(&sight);
    const std::int64_t taken = sight["count"] - sight["left"];
    if (taken > std::ssize(begun)) {
        accuse(findings, Rule::early_latch, evidence);
    } else if (taken < std::ssize(kept)) {
        accuse(findings, Rule::lost_count, evidence);
    } else if (taken < std::ssize(confirmed)) {
        ++findings.excused["a latch's counts were lost with the data"];
    }
}

struct Generation {
    Records arriving;
    Records acted;
    Records passed;
    Records broke;
    Records unsure;
};

std::map<std::int64_t, Generation> generations_of(const Index& index, std::string_view barrier) {
    std::map<std::int64_t, Generation> generations;
    const auto gather = [&](std::string_view kind, Records Generation::* list) {
        for (const Record* record : index.of(kind, barrier)) {
            (generations[(*record)["generation"]].*list).push_back(record);
        }
    };
    gather("arriving", &Generation::arriving);
    gather("acted", &Generation::acted);
    gather("passed", &Generation::passed);
    gather("broke", &Generation::broke);
    gather("unsure", &Generation::unsure);
    return generations;
}

void check_passage(const Index& index, const Generation& generation, Findings& findings) {
    const Record& first = *generation.passed.front();
    const auto parties = static_cast<std::size_t>(first["parties"]);
    const bool acted = !generation.acted.empty() && generation.acted.front()->time <= first.time;
    if (generation.arriving.size() < parties ||
        generation.arriving[parties - 1]->time > first.time ||
        (!acted && index.of("plain", first.object).empty())) {
        accuse(findings, Rule::early_barrier, {&first});
    }
    std::set<std::int64_t> indexes;
    for (const Record* passed : generation.passed) {
        const std::int64_t place = (*passed)["index"];
        if (place < 0 || place >= first["parties"] || !indexes.insert(place).second) {
            accuse(findings, Rule::one_verdict, generation.passed);
            return;
        }
    }
}

void check_dissent(const Index& index, const Generation& generation, Findings& findings) {
    const Record& passed = *generation.passed.front();
    const auto dissent = [&](const Record* other) {
        if (!generation.arriving.empty() &&
            index.wipe_between(passed.object, generation.arriving.back()->time, other->time)) {
            ++findings.excused["a party's verdict was lost with the data"];
        } else {
            accuse(findings, Rule::one_verdict, {&passed, other});
        }
    };
    for (const Record* broke : generation.broke) {
        dissent(broke);
    }
    for (const Record* unsure : generation.unsure) {
        if (unsure->time - unsure->time_of("asked") >= unsure->time_of("lease")) {
            ++findings.excused["a party was away for its whole lease, and was told that its "
                               "verdict is not known"];
        } else {
            dissent(unsure);
        }
    }
}

} // namespace

void check_latches(const Index& index, Findings& findings) {
    for (const auto& [latch, sights] : index.all("left")) {
        bool opened = false;
        for (const Record* sight : sights) {
            check_count(index, *sight, findings);
            opened = opened || (*sight)["left"] == 0;
        }
        ++findings.seen[opened ? "latches opened" : "latches left shut"];
    }
    for (const auto& [latch, waits] : index.all("vanished")) {
        for (const Record* wait : waits) {
            if (index.wipe_between(latch, wait->time_of("asked"), wait->time)) {
                ++findings.excused["a waiter was told that its latch was lost with the data"];
            } else {
                accuse(findings, Rule::lost_count, {wait});
            }
        }
    }
}

void check_barriers(const Index& index, Findings& findings) {
    std::set<std::string_view> barriers;
    for (const auto* const kind : {"arriving", "passed"}) {
        for (const auto& [barrier, records] : index.all(kind)) {
            barriers.insert(barrier);
        }
    }
    for (const std::string_view barrier : barriers) {
        for (const auto& [number, generation] : generations_of(index, barrier)) {
            ++findings
                  .seen[generation.passed.empty() ? "generations broken" : "generations passed"];
            if (generation.acted.size() > 1) {
                accuse(findings, Rule::one_run, generation.acted);
            }
            if (!generation.passed.empty()) {
                check_passage(index, generation, findings);
                check_dissent(index, generation, findings);
            }
        }
    }
}

} // namespace latchkey::torture
