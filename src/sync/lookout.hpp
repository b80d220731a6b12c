#pragma once

#include "sync/pool.hpp"

#include <latchkey/election.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::sync {

[[nodiscard]] std::optional<Leader> read_leader(const Pool& election);

/// Starts a wait for the end of a term, which gives the leader then, or when the time is up.
[[nodiscard]] std::shared_ptr<engine::Wait>
start_lookout(engine::Engine& engine, const Claim& election, std::uint64_t term, Duration timeout,
              engine::Completion<std::optional<Leader>> done);

} // namespace latchkey::sync
