#pragma once

#include "redis/request.hpp"

#include <string>
#include <vector>

namespace latchkey::redis {

/// Requests for one script that travel as one call of it. src/lua/batch.lua reads the other end.
struct Batch {
    /// Bounds how long one call keeps the server from its other clients.
    static constexpr std::size_t max_size = 128;

    struct Header {
        const Identity& identity;
        std::string_view ledger;
        /// How many connections this client has lost with requests unanswered.
        std::int64_t epoch;
        /// No recorded request with a lower subject will be sent again.
        std::uint64_t receipt_floor;
        /// Sends the source, for a connection that has not run the script yet.
        bool with_source;
    };

    std::vector<Request> requests;
    /// When it was sent, unique per client. The reply repeats it.
    Instant stamp;

    [[nodiscard]] const Script& script() const { return *requests.front().verb->script; }
    void append_to(std::string& out, const Header& header) const;
    [[nodiscard]] bool is_answered_by(const Reply& reply) const;
};

/// Stamps travel as whole microseconds.
[[nodiscard]] inline std::int64_t to_wire(Instant stamp) {
    return std::chrono::floor<std::chrono::microseconds>(stamp.time_since_epoch()).count();
}

[[nodiscard]] inline Instant from_wire(std::int64_t stamp) {
    return Instant{std::chrono::microseconds{stamp}};
}

} // namespace latchkey::redis
