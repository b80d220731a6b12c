#pragma once

#include "engine/core.hpp"
#include "redis/fields.hpp"

#include <latchkey/latch.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace latchkey::sync {

struct LatchState {
    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    bool has_count = false;
    redis::Fields declaration{};

    [[nodiscard]] static std::shared_ptr<const LatchState> make(std::shared_ptr<engine::Core> core,
                                                                std::string_view name,
                                                                std::optional<std::int64_t> count,
                                                                const LatchOptions& options);
};

} // namespace latchkey::sync
