#pragma once

#include "redis/clock.hpp"
#include "redis/failure.hpp"
#include "redis/settings.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::redis {

/// What `INFO` says that bears on safety. What a server withholds is empty.
struct Vitals {
    std::string run_id{};
    /// It has run for at least this long; just after a start that is below zero.
    std::optional<Span> age{};
    /// Those that could acknowledge a write.
    std::optional<int> replicas{};
    /// How much of its writes it has sent to replicas.
    std::int64_t offset = 0;
    /// How much each has acknowledged, of those that it has heard from lately.
    std::vector<std::int64_t> offsets_in_touch{};
    bool is_cluster_node = false;
    std::optional<bool> evicts{};
    std::string eviction_policy{};
    bool is_replica = false;
};

[[nodiscard]] std::string vitals_command();
[[nodiscard]] Vitals read_vitals(std::string_view info);

/// Why such a server must not be used with these settings, if so.
[[nodiscard]] std::optional<Failure> find_fault(const Vitals& vitals, const Settings& settings);

} // namespace latchkey::redis
