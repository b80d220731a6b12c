#include "engine/object.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/limits.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace latchkey::engine {
namespace {

bool fits(std::string_view name) {
    return !name.empty() && name.size() <= limits::max_name_size;
}

std::string misfit(std::string_view what, std::string_view name) {
    return fmt::format("{} must have 1 to {} bytes, and this one {}", what, limits::max_name_size,
                       name.empty() ? "is empty" : fmt::format("has {}", name.size()));
}

std::string_view size_of(std::string_view kind) {
    if (kind == "latch") {
        return "count";
    }
    return kind == "semaphore" ? "permits" : "parties";
}

void check_range(const Object& object, std::string_view what, Duration value, Duration least,
                 Duration most) {
    if (value < least || value > most) {
        throw std::invalid_argument{object.describe(
            fmt::format("{} must be from {} to {}, not {}", what, to_string(least), to_string(most),
                        value == Duration::forever() ? "for ever" : to_string(value)))};
    }
}

} // namespace

std::shared_ptr<const Object> Object::make(std::shared_ptr<const redis::Settings> settings,
                                           std::string_view kind, std::string_view name) {
    if (!fits(name)) {
        throw std::invalid_argument{misfit(fmt::format("the {}'s name", kind), name)};
    }
    return std::make_shared<const Object>(Object{redis::object_key(settings->prefix, name), kind,
                                                 std::string{name}, std::move(settings)});
}

std::string Object::describe(std::string_view problem) const {
    if (name.empty()) {
        return fmt::format("{}: {}", settings->address, problem);
    }
    return fmt::format("{} {} on {}: {}", kind, quote(name), settings->address, problem);
}

std::exception_ptr Object::error(const redis::Failure& failure) const {
    if (failure.is_refusal()) {
        return error<Misconfigured>(failure.message);
    }
    const bool silent = failure.kind == redis::Failure::Kind::unreachable;
    return error<Unavailable>(fmt::format("the server is unavailable ({}); {}", failure.message,
                                          silent
                                              ? "check the URL, the network and that it is running"
                                              : "if that lasts, run `latchkey doctor`"));
}

std::exception_ptr Object::refusal(const Answer& answer) const {
    const std::string value = printable(answer.rest(1));
    if (answer.is("kind")) {
        return error<Misconfigured>(
            fmt::format("the name is in use as {} {}; give the {} another name",
                        value == "election" ? "an" : "a", value, kind));
    }
    if (answer.is("declared")) {
        return error<Misconfigured>(fmt::format(
            "it was declared with the number {}, and this differs; state the same, or "
            "use another name{}",
            value,
            kind == "semaphore" ? ", or resize it with set_permits or `latchkey semaphore set`"
                                : ""));
    }
    if (answer.is("missing")) {
        return error<Misconfigured>(
            fmt::format("it does not exist; create it first, or give its {}", size_of(kind)));
    }
    if (answer.is("format")) {
        return error<Misconfigured>(fmt::format(
            "it is stored in format {}, which this version cannot read; upgrade latchkey", value));
    }
    if (answer.is("foreign")) {
        return error<Misconfigured>(
            fmt::format("its key {} holds data that is not latchkey's; use another name or prefix",
                        quote(text)));
    }
    return error<Misconfigured>("the server gave the unknown answer " + quote(answer.text));
}

void Object::check_id(std::string_view id) const {
    if (!fits(id)) {
        throw std::invalid_argument{describe(misfit("an id", id))};
    }
}

void Object::check_count(std::string_view what, std::int64_t count, std::int64_t least) const {
    if (count < least || count > limits::max_count) {
        throw std::invalid_argument{describe(fmt::format("{} must be from {} to {}, not {}", what,
                                                         least, limits::max_count, count))};
    }
}

void Object::check_lease(Duration lease) const {
    check_range(*this, "the lease", lease, limits::min_lease, limits::max_lease);
}

void Object::check_retention(std::string_view what, Duration duration) const {
    check_range(*this, what, duration, std::chrono::milliseconds{1}, limits::max_retention);
}

} // namespace latchkey::engine
