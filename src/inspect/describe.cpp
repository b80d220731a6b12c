#include <latchkey/client.hpp>

#include "engine/call.hpp"
#include "engine/core.hpp"
#include "inspect/description.hpp"
#include "inspect/names.hpp"
#include "scripts/describe.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace latchkey {
namespace inspect {
namespace {

constexpr redis::Verb describe_verb{.script = &scripts::describe, .name = "describe"};

/// Few enough that the client's renewals do not wait long behind them.
constexpr std::size_t most_in_flight = 512;

/// Enough that on a cluster several share a tag, and so a call.
constexpr std::size_t names_at_a_time = 8192;

void ask_once(engine::Engine& engine, std::span<Description* const> descriptions) {
    std::vector<engine::Outcome<engine::Answer>> outcomes(descriptions.size());
    std::size_t unanswered = descriptions.size();
    engine::Completion<bool> all_answered;
    engine.block<bool>([&](engine::Completion<bool> done) {
        all_answered = std::move(done);
        for (std::size_t index = 0; index < descriptions.size(); ++index) {
            const Description& description = *descriptions[index];
            engine::start_call(engine, description.object(),
                               {.verb = &describe_verb,
                                .key = description.object(),
                                .subject = engine.next_subject(),
                                .fields = description.question()},
                               [&, index](engine::Outcome<engine::Answer> outcome) {
                                   outcomes[index] = std::move(outcome);
                                   if (--unanswered == 0) {
                                       std::exchange(all_answered, nullptr)(true);
                                   }
                               });
        }
    });
    for (std::size_t index = 0; index < descriptions.size(); ++index) {
        if (outcomes[index].index() == 0) {
            std::rethrow_exception(std::get<0>(outcomes[index]));
        }
        descriptions[index]->add(std::get<1>(std::move(outcomes[index])));
    }
}

void complete(engine::Engine& engine, std::span<Description> descriptions) {
    std::vector<Description*> open;
    for (Description& description : descriptions) {
        open.push_back(&description);
    }
    std::ranges::sort(open, {}, [](const Description* each) { return each->object()->bucket; });
    while (!open.empty()) {
        const auto asked = std::span{open}.last(std::min(open.size(), most_in_flight));
        ask_once(engine, asked);
        open.resize(open.size() - std::ranges::remove_if(asked, &Description::is_complete).size());
    }
}

} // namespace
} // namespace inspect

std::optional<ObjectInfo> Client::describe(std::string_view name, Detail detail) const {
    inspect::Description description{core_->object("object", name), detail};
    inspect::complete(core_->engine(), {&description, 1});
    return description.take();
}

void Client::for_each(std::string_view pattern, const std::function<void(ObjectInfo)>& visit,
                      Detail detail) const {
    const std::vector<std::string> names = inspect::find_names(*this, pattern);
    for (std::span rest{names}; !rest.empty();) {
        const auto part = rest.first(std::min(rest.size(), inspect::names_at_a_time));
        rest = rest.subspan(part.size());
        std::vector<inspect::Description> descriptions;
        descriptions.reserve(part.size());
        for (const std::string& name : part) {
            descriptions.emplace_back(core_->object("object", name), detail);
        }
        inspect::complete(core_->engine(), descriptions);
        for (inspect::Description& description : descriptions) {
            if (auto info = description.take()) {
                visit(std::move(*info));
            }
        }
    }
}

std::vector<ObjectInfo> Client::list(std::string_view pattern, Detail detail) const {
    std::vector<ObjectInfo> objects;
    for_each(pattern, [&](ObjectInfo info) { objects.push_back(std::move(info)); }, detail);
    return objects;
}

} // namespace latchkey
