#include "redis/batch.hpp"

#include "redis/scan.hpp"

#include <fmt/compile.h>

#include <algorithm>

namespace latchkey::redis {

bool Batch::has_recipient() const {
    return std::ranges::any_of(requests,
                               [](const Request& each) { return !each.recipient.expired(); });
}

bool Batch::accepts(const Request& request, const Session& session) const {
    return requests.size() < max_size && &script() == request.verb->script &&
           session.group_of(bucket()) == session.group_of(request.key->bucket) &&
           request.route == Route::usual && requests.front().route == Route::usual;
}

void Batch::append_to(std::string& out, const Session& session, bool with_source) const {
    constexpr std::size_t fixed_arguments = 10;
    constexpr std::size_t arguments_per_request = 5;
    append_header(out, fixed_arguments + (arguments_per_request * requests.size()));
    append_argument(out, with_source ? "EVAL" : "EVALSHA");
    append_argument(out, with_source ? script().source : script().sha1);

    append_argument(out, static_cast<std::int64_t>(requests.size() + 1));
    append_argument(out, session.ledger(bucket()));
    for (const Request& request : requests) {
        append_argument(out, request.key->text);
    }

    append_argument(out, session.id);
    append_argument(out, session.epoch);
    append_argument(out, to_wire(stamp));
    append_argument(out, static_cast<std::int64_t>(receipt_floor));
    append_argument(out, session.process);
    append_argument(out, writes ? "1" : "0");

    fmt::memory_buffer id;
    for (const Request& request : requests) {
        id.clear();
        fmt::format_to(fmt::appender{id}, FMT_COMPILE("{}:{}"), session.id, request.subject);
        append_argument(out, request.verb->name);
        append_argument(out, {id.data(), id.size()});
        append_argument(out, request.lease.count());
        append_argument(out, request.fields.json());
    }
}

// A reply that is matched to the wrong request could be a wrong grant, so order is not trusted.
bool Batch::is_answered_by(const Reply& candidate) const {
    const bool lone = candidate.type == Reply::Type::text;
    return requests.size() + 1 == (lone ? 2 : candidate.elements.size()) &&
           (lone ? cut(candidate.text, ' ').first : candidate[0].text) ==
               fmt::format_int{to_wire(stamp)}.c_str();
}

Reply Batch::take_answer(std::size_t index) {
    if (reply->type != Reply::Type::text) {
        return std::move(reply->elements[index + 1]);
    }
    reply->text.erase(0, reply->text.find(' ') + 1);
    return std::move(*reply);
}

} // namespace latchkey::redis
