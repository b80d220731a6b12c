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
    constexpr std::size_t fixed_arguments = 5;
    append_header(out, fixed_arguments + requests.size());
    append_argument(out, with_source ? "EVAL" : "EVALSHA");
    append_argument(out, with_source ? script().source : script().sha1);

    append_argument(out, static_cast<std::int64_t>(requests.size() + 1));
    append_argument(out, session.ledger(bucket()));
    for (const Request& request : requests) {
        append_argument(out, request.key->text);
    }

    // None of these can hold a zero byte: JSON escapes it, and the process is printable.
    fmt::memory_buffer input;
    fmt::format_to(fmt::appender{input}, FMT_COMPILE("{}\0{}\0{}\0{}\0{}\0{:d}\0"), session.id,
                   session.epoch, to_wire(stamp), receipt_floor, session.process, writes);
    for (const Request& request : requests) {
        fmt::format_to(fmt::appender{input}, FMT_COMPILE("{}\0{}:{}\0{}\0{}\0"), request.verb->name,
                       session.id, request.subject, request.lease.count(), request.fields.json());
    }
    append_argument(out, {input.data(), input.size()});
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
