#pragma once

#include "torture/history.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::torture {

enum class Rule : std::uint8_t {
    exclusion,
    fixed_lease,
    tokens,
    early_latch,
    lost_count,
    early_barrier,
    early_phase,
    one_verdict,
    one_run,
    early_done,
    progress,
    no_errors,
    flat,
};

/// What it means that the rule is broken.
[[nodiscard]] std::string_view describe(Rule rule);

struct Violation {
    Rule rule;
    /// The records that show it.
    std::vector<Record> evidence;
};

/// A resource in the first and the last third of a run.
struct Trend {
    std::int64_t early = 0;
    std::int64_t late = 0;
};

struct Findings {
    std::vector<Violation> violations;
    /// Breaches that docs/guarantees.md states as limits, counted by their cause.
    std::map<std::string, int> excused;
    /// How much there was to check.
    std::map<std::string, int> seen;
    /// Empty if the run was too short to tell.
    std::map<std::string, Trend> trends;

    [[nodiscard]] bool breaks(Rule rule) const;
};

[[nodiscard]] Findings check(const History& history);

/// True if everything that the workers aim at has been done, from start to end, since `since`.
[[nodiscard]] bool all_progressed(const History& history, Time since);

} // namespace latchkey::torture
