#pragma once

#include "engine/core.hpp"
#include "engine/hold.hpp"

#include <latchkey/lease.hpp>

#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace latchkey::sync {

/// Null if busy.
using Grant = std::shared_ptr<engine::Hold>;

/// Something that can be acquired. It is all that a `Lockable` needs to know.
struct Lock {
    using Objects = std::span<const std::shared_ptr<const engine::Object>>;

    explicit Lock(std::shared_ptr<engine::Core> its_core) : core{std::move(its_core)} {}
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    virtual ~Lock() = default;

    /// What it takes, in the order of their names; never empty.
    [[nodiscard]] virtual Objects objects() const = 0;
    /// The one that messages name.
    [[nodiscard]] const engine::Object& object() const { return *objects().front(); }
    /// It takes them as a reader.
    [[nodiscard]] virtual bool is_shared() const { return false; }

    /// Starts one caller's wait, under the loop's lock. A timeout of zero or less only tries.
    [[nodiscard]] virtual std::shared_ptr<engine::Wait>
    start(engine::Engine& engine, Duration timeout, engine::Completion<Grant> done) const = 0;

    std::shared_ptr<engine::Core> core;
};

/// The errand of acquiring a `Lock`.
struct Acquisition {
    using Raw = Grant;

    Acquisition(std::shared_ptr<const Lock> its_lock, Duration its_timeout)
        : core{its_lock->core}, object{its_lock->objects().front()}, lock{std::move(its_lock)},
          timeout{its_timeout} {}

    std::shared_ptr<engine::Wait> start(engine::Engine& engine,
                                        engine::Completion<Grant> done) const {
        return lock->start(engine, timeout, std::move(done));
    }
    [[nodiscard]] std::optional<Lease> finish(Grant grant) const {
        return grant ? std::optional{core->lease(std::move(grant))} : std::nullopt;
    }

    std::shared_ptr<engine::Core> core;
    std::shared_ptr<const engine::Object> object;
    std::shared_ptr<const Lock> lock;
    Duration timeout;
};

} // namespace latchkey::sync
