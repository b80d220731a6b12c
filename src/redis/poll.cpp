#include "redis/poll.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr std::chrono::milliseconds wait_for_stragglers{200};

} // namespace

Poll::Poll(const Session& session, const std::vector<Endpoint>& endpoints, const Login& login,
           std::vector<std::string> commands, Span patience, std::function<void(Responses)> done)
    : commands_{std::move(commands)}, done_{std::move(done)}, loop_{session.loop},
      end_{session.loop, [this] { finish(); }} {
    end_.set(endpoints.empty() ? Clock::now() : never);
    for (const Endpoint& endpoint : endpoints) {
        const std::size_t index = responses_.size();
        responses_.push_back({.endpoint = endpoint});
        connections_.push_back(std::make_unique<Connection>(
            session, endpoint, login, patience,
            Connection::Events{.on_ready =
                                   [this, index](const Reply& hello) {
                                       responses_[index].mode = hello.field("mode").text;
                                       ask(index);
                                   },
                               .on_closed =
                                   [this, index](const Failure& failure) {
                                       responses_[index].failure = failure;
                                       on_finished(index, false);
                                   }}));
    }
}

void Poll::ask(std::size_t index) {
    for (const std::string& command : commands_) {
        connections_[index]->add(command, [this, index](Reply&& reply) {
            if (reply.is_error()) {
                connections_[index]->close(interpret(reply.text));
                return;
            }
            responses_[index].replies.push_back(std::move(reply));
            if (responses_[index].replies.size() == commands_.size()) {
                connections_[index]->abandon();
                on_finished(index, true);
            }
        });
    }
    connections_[index]->flush();
}

void Poll::on_finished(std::size_t index, bool answered) {
    loop_.discard(std::move(connections_[index]));
    answered_ += answered ? 1 : 0;
    if (++finished_ == responses_.size()) {
        end_.set(Clock::now());
    } else if (2 * answered_ >= responses_.size()) {
        end_.set_by(Clock::now() + wait_for_stragglers);
    } else if (answered_ > 0 && wait_for_most_) {
        end_.set_by(Clock::now() + *wait_for_most_);
    }
}

void Poll::finish() {
    connections_.clear();
    for (Response& response : responses_) {
        if (response.replies.size() != commands_.size()) {
            response.replies.clear();
        }
    }
    std::exchange(done_, nullptr)(std::move(responses_));
}

Failure reason_for_silence(const Poll::Responses& responses) {
    if (responses.empty()) {
        return unreachable("no server is known");
    }
    const auto refused = std::ranges::find_if(
        responses, [](const Poll::Response& each) { return each.failure.is_refusal(); });
    return (refused == responses.end() ? responses.front() : *refused).failure;
}

} // namespace latchkey::redis
