#pragma once

#include "sync/lock.hpp"

#include <memory>

namespace latchkey::sync {

/// Starts a wait for all of these mutexes, one after another, which ends in one hold on them all.
[[nodiscard]] std::shared_ptr<engine::Wait>
start_gathering(engine::Engine& engine, Lock::Objects mutexes, const HoldOptions& options,
                Duration timeout, engine::Completion<Grant> done);

} // namespace latchkey::sync
