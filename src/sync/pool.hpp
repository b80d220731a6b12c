#pragma once

#include "sync/claim.hpp"
#include "sync/lock.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace latchkey::sync {

/// One claim on one object of the holds state machine. A mutex or election is a pool of one permit.
struct Pool final : Lock {
    /// Throws `std::invalid_argument` for a bad lease or number of permits.
    Pool(std::shared_ptr<engine::Core> its_core, Claim its_claim);

    [[nodiscard]] Objects objects() const override { return {&claim.object, 1}; }
    [[nodiscard]] bool is_shared() const override { return claim.is_shared(); }
    [[nodiscard]] std::shared_ptr<engine::Wait>
    start(engine::Engine& engine, Duration timeout, engine::Completion<Grant> done) const override;

    [[nodiscard]] std::int64_t available() const;
    [[nodiscard]] std::vector<Holder> holders() const;
    [[nodiscard]] bool revoke() const;
    void resize(std::optional<std::int64_t> permits) const;

    /// Throws what any answer but the expected one stands for.
    engine::Answer call(const redis::Verb& verb, const redis::Fields& fields, // NOLINT(*-nodiscard)
                        std::string_view expected) const;

    Claim claim;
};

/// From "holder TOKEN SINCE_MS WEIGHT PID HOST".
[[nodiscard]] Holder read_holder(const engine::Answer& line);

/// Makes the holder of one mutex a reader, and leaves any other hold as it is.
void downgrade(engine::Hold& hold);

} // namespace latchkey::sync
