#include "redis/locator.hpp"

#include "redis/vitals.hpp"

#include <algorithm>
#include <utility>

namespace latchkey::redis {

Span witness_patience(const Session& session) {
    return std::max<Span>(std::chrono::milliseconds{500}, 4 * session.round_trip);
}

Locator fixed_locator(const Session& session, const Endpoint& endpoint) {
    const auto locate = [endpoint](Span, const std::function<void(Locator::Found)>& done) {
        done(endpoint);
        return std::unique_ptr<Poll>{};
    };
    const auto vouch = [&session](const Endpoint& address, const std::string& run_id,
                                  std::function<void(bool)> done) {
        return std::make_unique<Poll>(
            session, std::vector{address}, session.settings.login(), std::vector{vitals_command()},
            witness_patience(session),
            [run_id, done = std::move(done)](const Poll::Responses& all) {
                const auto& replies = all.front().replies;
                const Vitals vitals = read_vitals(replies.empty() ? "" : replies.front().text);
                done(!replies.empty() && vitals.run_id == run_id && !vitals.is_replica);
            });
    };
    return {.locate = locate, .vouch = vouch};
}

} // namespace latchkey::redis
