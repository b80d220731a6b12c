#include "redis/batch.hpp"

#include <fmt/compile.h>

namespace latchkey::redis {

void Batch::append_to(std::string& out, const Header& header) const {
    constexpr std::size_t fixed_arguments = 9;
    constexpr std::size_t arguments_per_request = 5;
    append_header(out, fixed_arguments + (arguments_per_request * requests.size()));
    append_argument(out, header.with_source ? "EVAL" : "EVALSHA");
    append_argument(out, header.with_source ? script().source : script().sha1);

    append_argument(out, static_cast<std::int64_t>(requests.size() + 1));
    append_argument(out, header.ledger);
    for (const Request& request : requests) {
        append_argument(out, request.key->text);
    }

    append_argument(out, header.identity.id);
    append_argument(out, header.epoch);
    append_argument(out, to_wire(stamp));
    append_argument(out, static_cast<std::int64_t>(header.receipt_floor));
    append_argument(out, header.identity.process);

    fmt::memory_buffer id;
    for (const Request& request : requests) {
        id.clear();
        fmt::format_to(fmt::appender{id}, FMT_COMPILE("{}:{}"), header.identity.id,
                       request.subject);
        append_argument(out, request.verb->name);
        append_argument(out, {id.data(), id.size()});
        append_argument(out, request.lease.count());
        append_argument(out, request.fields.json());
    }
}

// A reply that is matched to the wrong request could be a wrong grant, so order is not trusted.
bool Batch::is_answered_by(const Reply& reply) const {
    return reply.elements.size() == requests.size() + 1 &&
           reply[0].text == fmt::format_int{to_wire(stamp)}.c_str();
}

} // namespace latchkey::redis
