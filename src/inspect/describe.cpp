#include <latchkey/client.hpp>

#include "engine/call.hpp"
#include "engine/core.hpp"
#include "inspect/description.hpp"
#include "inspect/names.hpp"
#include "scripts/describe.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace latchkey {
namespace inspect {
namespace {

constexpr redis::Verb describe_verb{
    .script = &scripts::describe, .name = "describe", .informs = true};

/// Few enough that the client's renewals do not wait long behind them.
constexpr std::size_t most_in_flight = 512;

/// Enough that on a cluster several share a tag, and so a call.
constexpr std::size_t names_at_a_time = 8192;

using Outcomes = std::vector<engine::Outcome<engine::Answer>>;

/// The next question about each of several objects. Its calls outlive a caller who is stopped.
class Round final : public engine::Wait {
public:
    static std::shared_ptr<Round> start(engine::Engine& engine,
                                        std::span<Description* const> descriptions,
                                        engine::Completion<Outcomes> done) {
        auto round = std::make_shared<Round>();
        round->object_ = descriptions.front()->object();
        round->outcomes_.resize(descriptions.size());
        round->done_ = std::move(done);
        for (std::size_t index = 0; const Description* description : descriptions) {
            engine::start_call(engine, description->object(),
                               {.verb = &describe_verb,
                                .key = description->object(),
                                .subject = engine.next_subject(),
                                .fields = description->question()},
                               std::bind_front(&Round::on_outcome, round, index++));
        }
        return round;
    }

    void stop() override { finish(engine::Engine::stopped(*object_)); }

private:
    void on_outcome(std::size_t index, engine::Outcome<engine::Answer> outcome) {
        outcomes_[index] = std::move(outcome);
        if (++answered_ == outcomes_.size()) {
            finish(std::move(outcomes_));
        }
    }

    void finish(engine::Outcome<Outcomes> outcome) {
        if (done_) {
            std::exchange(done_, nullptr)(std::move(outcome));
        }
    }

    std::shared_ptr<const engine::Object> object_;
    Outcomes outcomes_;
    std::size_t answered_ = 0;
    engine::Completion<Outcomes> done_;
};

void ask_once(engine::Engine& engine, std::span<Description* const> descriptions,
              const std::stop_token& stop) {
    auto outcomes = engine.block<Outcomes>(
        *descriptions.front()->object(), stop, [&](engine::Completion<Outcomes> done) {
            return Round::start(engine, descriptions, std::move(done));
        });
    for (std::size_t index = 0; index < descriptions.size(); ++index) {
        if (outcomes[index].index() == 0) {
            std::rethrow_exception(std::get<0>(outcomes[index]));
        }
        descriptions[index]->add(std::get<1>(std::move(outcomes[index])));
    }
}

void complete(engine::Engine& engine, std::span<Description> descriptions,
              const std::stop_token& stop) {
    std::vector<Description*> open;
    for (Description& description : descriptions) {
        open.push_back(&description);
    }
    std::ranges::sort(open, {}, [](const Description* each) { return each->object()->bucket; });
    while (!open.empty()) {
        const auto asked = std::span{open}.last(std::min(open.size(), most_in_flight));
        ask_once(engine, asked, stop);
        open.resize(open.size() - std::ranges::remove_if(asked, &Description::is_complete).size());
    }
}

} // namespace
} // namespace inspect

std::optional<ObjectInfo> Client::describe(std::string_view name, Detail detail,
                                           const std::stop_token& stop) const {
    inspect::Description description{core_->object("object", name), detail};
    inspect::complete(core_->engine(), {&description, 1}, stop);
    return description.take();
}

void Client::for_each(std::string_view pattern, const std::function<void(ObjectInfo)>& visit,
                      Detail detail, const std::stop_token& stop) const {
    inspect::check_pattern(pattern);
    // This finds a primary and has it judged, as any other call would.
    inspect::Description nothing{core_->server(), Detail::summary};
    inspect::complete(core_->engine(), {&nothing, 1}, stop);

    const std::vector<std::string> names = inspect::find_names(*core_, pattern, stop);
    for (std::span rest{names}; !rest.empty();) {
        const auto part = rest.first(std::min(rest.size(), inspect::names_at_a_time));
        rest = rest.subspan(part.size());
        std::vector<inspect::Description> descriptions;
        descriptions.reserve(part.size());
        for (const std::string& name : part) {
            descriptions.emplace_back(core_->object("object", name), detail);
        }
        inspect::complete(core_->engine(), descriptions, stop);
        for (inspect::Description& description : descriptions) {
            if (auto info = description.take()) {
                visit(std::move(*info));
            }
        }
    }
}

std::vector<ObjectInfo> Client::list(std::string_view pattern, Detail detail,
                                     const std::stop_token& stop) const {
    std::vector<ObjectInfo> objects;
    for_each(pattern, [&](ObjectInfo info) { objects.push_back(std::move(info)); }, detail, stop);
    return objects;
}

} // namespace latchkey
