#pragma once

#include "engine/core.hpp"
#include "engine/object.hpp"
#include "scripts/redisson.hpp"

#include <cstdint>
#include <memory>
#include <string_view>

namespace latchkey::redisson {

inline constexpr redis::Verb read_verb{.script = &scripts::redisson, .name = "read"};
inline constexpr redis::Verb create_verb{
    .script = &scripts::redisson, .name = "create", .recorded = true};
inline constexpr redis::Verb remove_verb{
    .script = &scripts::redisson, .name = "remove", .recorded = true};

/// A key and its channel, named as Redisson names them.
struct Object : engine::Object {
    enum class Kind : std::uint8_t { lock, semaphore, latch };

    /// Throws `std::invalid_argument` for a bad name.
    [[nodiscard]] static std::shared_ptr<const Object> make(const engine::Core& core, Kind kind,
                                                            std::string_view name);

    /// What each of its requests states.
    [[nodiscard]] redis::Fields fields() const { return common_fields; }

    /// For an answer that refuses the request, or that the caller does not know.
    [[nodiscard]] std::exception_ptr explain(const engine::Answer& answer) const;

    redis::Key topic;
    redis::Fields common_fields;
};

/// One request that is not a wait. Throws if it is refused.
engine::Answer call(engine::Core& core, const std::shared_ptr<const Object>& object,
                    const redis::Verb& verb, const redis::Fields& fields);

} // namespace latchkey::redisson
