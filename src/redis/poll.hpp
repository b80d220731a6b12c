#pragma once

#include "redis/connection.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace latchkey::redis {

/// Asks several servers the same commands, each over a connection made for the purpose. It ends
/// when all have answered or failed, or soon after most have answered. Destroying it cancels it.
class Poll {
public:
    struct Response {
        Endpoint endpoint;
        /// What it calls itself, if it accepted the login: "sentinel", "cluster" or "standalone".
        std::string mode{};
        /// One for each command, none of them an error; or empty, and then see `failure`.
        std::vector<Reply> replies{};
        Failure failure = unreachable("no answer");
    };
    using Responses = std::vector<Response>;

    /// `done` is never called from here, and may destroy the poll.
    Poll(const Session& session, const std::vector<Endpoint>& endpoints, const Login& login,
         std::vector<std::string> commands, Span patience, std::function<void(Responses)> done);

    /// Ends this long after the first answer, even if most have given none.
    void settle_for_one(Span after) { wait_for_most_ = after; }

private:
    void ask(std::size_t index);
    void on_finished(std::size_t index, bool answered);
    void finish();

    std::vector<std::string> commands_;
    std::function<void(Responses)> done_;
    Responses responses_;
    std::vector<std::unique_ptr<Connection>> connections_;
    Loop& loop_;
    Timer end_;
    std::optional<Span> wait_for_most_;
    std::size_t answered_ = 0;
    std::size_t finished_ = 0;
};

/// Why no server answered: a refusal if there was one, since that names a remedy.
[[nodiscard]] Failure reason_for_silence(const Poll::Responses& responses);

} // namespace latchkey::redis
