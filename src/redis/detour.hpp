#pragma once

#include "redis/request.hpp"
#include "redis/session.hpp"

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace latchkey::redis {

/// Carries the requests of a bucket whose slot is half moved. Some of its keys then work on one
/// node, some on the other, and some not until the move ends. So each key has a lane, where its
/// requests go singly and in order, and a key that is stuck holds up no other.
class Detour {
public:
    struct Roads {
        /// To the slot's owner, or for `Route::asking` to `target`.
        std::function<void(Request, const Endpoint& target)> send;
        std::function<void(const Endpoint&)> on_moved;
    };

    Detour(Session& session, Roads roads);
    Detour(const Detour&) = delete;
    Detour& operator=(const Detour&) = delete;
    ~Detour();

    void submit(Request request);

    [[nodiscard]] bool idle() const { return lanes_.empty(); }
    /// Idle, and with no recent sign that the move goes on.
    [[nodiscard]] bool is_over() const { return idle() && Clock::now() >= needed_until_; }

private:
    class Lane;

    Session& session_;
    Roads roads_;
    std::map<std::string, std::shared_ptr<Lane>> lanes_;
    Instant needed_until_{};
};

} // namespace latchkey::redis
