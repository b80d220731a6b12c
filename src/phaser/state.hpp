#pragma once

#include "engine/core.hpp"
#include "redis/fields.hpp"
#include "redis/request.hpp"
#include "scripts/phaser.hpp"
#include "sync/attendance.hpp"

#include <latchkey/phaser.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::sync {

namespace phaser_verbs {
inline constexpr const redis::Script* script = &scripts::phaser;
inline constexpr redis::Verb join{.script = script, .name = "join", .perishable = true};
inline constexpr redis::Verb renew{.script = script, .name = "renew"};
inline constexpr redis::Verb arrive{.script = script, .name = "arrive"};
inline constexpr redis::Verb deregister{.script = script, .name = "deregister"};
inline constexpr redis::Verb quit{.script = script, .name = "quit"};
inline constexpr redis::Verb wait{.script = script, .name = "wait"};
inline constexpr redis::Verb forget{.script = script, .name = "forget", .lazy = true};
inline constexpr redis::Verb status{.script = script, .name = "status"};
inline constexpr redis::Verb terminate{.script = script, .name = "terminate", .recorded = true};
inline constexpr redis::Verb reset{.script = script, .name = "reset", .recorded = true};
} // namespace phaser_verbs

/// What a `Phaser`, its copies and its registrations share.
struct PhaserState {
    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    PhaserOptions options;
    redis::Fields declaration{};
};

/// A phaser's verdict has the phase and whether it has terminated, where a barrier's has the
/// generation and the index.
[[nodiscard]] inline std::optional<Phase> phase_of(const Verdict& verdict) {
    if (!verdict.passed) {
        return std::nullopt;
    }
    return Phase{.number = verdict.passed->generation, .terminated = verdict.passed->index != 0};
}

} // namespace latchkey::sync
