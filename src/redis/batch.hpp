#pragma once

#include "redis/request.hpp"
#include "redis/session.hpp"

#include <optional>
#include <string>
#include <vector>

namespace latchkey::redis {

/// Requests for one script that travel as one call of it. src/lua/header.lua reads the other end.
struct Batch {
    /// Bounds how long one call keeps the server from its other clients.
    static constexpr std::size_t max_size = 128;

    /// Empty once they have been taken back, and then the reply is ignored.
    std::vector<Request> requests{};
    /// How often the object changes from one request to the next, plus one.
    std::size_t objects = 0;
    /// When it was sent, unique per client. The reply repeats it.
    Instant stamp{};
    /// No recorded request with a lower subject will be sent again.
    std::uint64_t receipt_floor = 0;
    /// The script writes even if nothing changes, so that a `WAIT` after it has something to await.
    bool writes = false;
    /// The server is told not to reply. See `Verb::absorbs`.
    bool tacit = false;
    bool ends_write = false;

    std::optional<Reply> reply{};
    /// How many replicas are known to have what it did.
    std::int64_t confirmations = 0;

    [[nodiscard]] const Script& script() const { return *requests.front().verb->script; }
    [[nodiscard]] std::uint16_t bucket() const { return requests.front().key->bucket; }
    [[nodiscard]] bool has_recipient() const;
    [[nodiscard]] bool needs_replicas() const;
    [[nodiscard]] bool accepts(const Request& request, const Session& session) const;
    void add(Request&& request);

    /// `with_source` is for a connection that has not run the script yet.
    void append_to(std::string& out, const Session& session, bool with_source) const;
    [[nodiscard]] bool is_answered_by(const Reply& candidate) const;
    /// Needs a `reply` that answers it.
    [[nodiscard]] Reply take_answer(std::size_t index);
};

/// Stamps travel as whole microseconds.
[[nodiscard]] inline std::int64_t to_wire(Instant stamp) {
    return std::chrono::floor<std::chrono::microseconds>(stamp.time_since_epoch()).count();
}

[[nodiscard]] inline Instant from_wire(std::int64_t stamp) {
    return Instant{std::chrono::microseconds{stamp}};
}

} // namespace latchkey::redis
