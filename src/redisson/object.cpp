#include "redisson/object.hpp"

#include <latchkey/client.hpp>
#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace redisson {
namespace {

constexpr auto kind_names =
    std::to_array<std::string_view>({"Redisson lock", "Redisson semaphore", "Redisson latch"});

std::string channel_of(Object::Kind kind, std::string_view name) {
    if (kind == Object::Kind::latch) {
        return fmt::format("redisson_countdownlatch__channel__{{{}}}", name);
    }
    const auto* const prefix =
        kind == Object::Kind::lock ? "redisson_lock__channel" : "redisson_sc";
    return !name.contains('{') ? fmt::format("{}:{{{}}}", prefix, name)
                               : fmt::format("{}:{}", prefix, name);
}

} // namespace

std::shared_ptr<const Object> Object::make(const engine::Core& core, Kind kind,
                                           std::string_view name) {
    engine::Object named = *core.object(kind_names.at(std::to_underlying(kind)), name);
    if (name.starts_with(redis::ledger_key(core.settings()->prefix))) {
        throw std::invalid_argument{
            named.describe("latchkey keeps its own records under that name; use another")};
    }
    static_cast<redis::Key&>(named) = redis::foreign_key(std::string{name});
    redis::Key topic = redis::foreign_key(channel_of(kind, name));
    redis::Fields fields;
    fields.add("type", std::string_view{kind == Kind::lock ? "hash" : "string"})
        .add("channel", std::string_view{topic.text})
        .add("apart", topic.bucket != named.bucket);
    topic.bucket = named.bucket;
    return std::make_shared<const Object>(
        Object{std::move(named), std::move(topic), std::move(fields)});
}

std::exception_ptr Object::explain(const engine::Answer& answer) const {
    if (answer.is("type") || answer.is("not_a_number")) {
        return error<Misconfigured>(fmt::format(
            "its key holds a {}, which is not a {}; use another name",
            answer.is("type") ? printable(answer.rest(1)) : "string with no number", kind));
    }
    if (answer.is("apart")) {
        return error<Misconfigured>(
            fmt::format("its braces put its channel {} in another cluster slot, which Redisson "
                        "cannot use either; use a name without braces",
                        quote(topic.text)));
    }
    if (answer.is("denied")) {
        return error<Misconfigured>(
            fmt::format("the ACL user may not run {} on its key or its channel {}; give it the "
                        "rights in docs/redisson.md",
                        printable(answer.rest(1)), quote(topic.text)));
    }
    return refusal(answer);
}

engine::Answer call(engine::Core& core, const std::shared_ptr<const Object>& object,
                    const redis::Verb& verb, const redis::Fields& fields) {
    constexpr auto expected =
        std::to_array<std::string_view>({"done", "exists", "found", "missing"});
    engine::Answer answer = core.engine().call(object, verb, fields);
    if (!std::ranges::contains(expected, answer.word(0))) {
        std::rethrow_exception(object->explain(answer));
    }
    return answer;
}

} // namespace redisson

Redisson Client::redisson() const {
    return Redisson{core_};
}

Redisson::Redisson(std::shared_ptr<engine::Core> core) noexcept : core_{std::move(core)} {}

} // namespace latchkey
