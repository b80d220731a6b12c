#pragma once

#include "engine/engine.hpp"
#include "redis/cluster.hpp"
#include "redis/connection.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::inspect {

/// A session beside the engine's own, on its loop, for connections that carry no requests.
[[nodiscard]] redis::Session side_session(engine::Engine& engine);

/// A connection of its own to one server, for plain commands. It judges nothing and repeats
/// nothing. Use it without the loop's lock.
class Console {
public:
    /// Returns once it has logged in, or failed to.
    Console(engine::Engine& engine, redis::Endpoint endpoint);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    [[nodiscard]] const redis::Endpoint& endpoint() const { return endpoint_; }
    [[nodiscard]] const redis::Session& session() const { return session_; }
    [[nodiscard]] const redis::Reply& hello() const { return hello_; }

    /// Why the connection is closed, if it is.
    [[nodiscard]] std::optional<redis::Failure> failure() const;

    /// The reply, which may be an error. Nil once the connection is closed.
    redis::Reply ask(std::string_view command);

private:
    void finish(redis::Reply reply);

    engine::Engine& engine_;
    redis::Endpoint endpoint_;
    redis::Session session_;
    std::unique_ptr<redis::Connection> connection_;
    engine::Completion<redis::Reply> done_;
    std::optional<redis::Failure> failure_;
    redis::Reply hello_;
};

/// Each of them once.
[[nodiscard]] std::vector<redis::Endpoint> primaries_of(const redis::SlotMap& map);

} // namespace latchkey::inspect
