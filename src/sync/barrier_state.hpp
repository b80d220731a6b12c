#pragma once

#include "engine/core.hpp"
#include "redis/fields.hpp"

#include <latchkey/barrier.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::sync {

struct BarrierState {
    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    BarrierOptions options;
    bool has_parties = false;
    redis::Fields declaration{};

    [[nodiscard]] static std::shared_ptr<const BarrierState>
    make(std::shared_ptr<engine::Core> core, std::string_view name,
         std::optional<std::int64_t> parties, BarrierOptions options);
};

} // namespace latchkey::sync
