#pragma once

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

namespace latchkey::test {

/// Anything that admits one holder at a time, so that one suite can test them all.
class Exclusive {
public:
    /// `kind` is "Mutex", or "Semaphore" for one of three permits that is taken two at a time.
    Exclusive(std::string_view kind, const Client& client, std::string_view name,
              const HoldOptions& options);

    Lease acquire(const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Lease> try_acquire() const;
    [[nodiscard]] std::optional<Lease> try_acquire_for(Duration timeout,
                                                       const std::stop_token& stop = {}) const;
    [[nodiscard]] std::optional<Lease>
    try_acquire_until(std::chrono::system_clock::time_point deadline) const;

    [[nodiscard]] std::vector<Holder> holders() const;
    [[nodiscard]] bool is_free() const { return holders().empty(); }

    /// Whether the server has `lease`, and no other, as the holder.
    [[nodiscard]] bool is_held_by(const Lease& lease) const;

private:
    std::optional<Mutex> mutex_;
    std::optional<Semaphore> semaphore_;
};

} // namespace latchkey::test
