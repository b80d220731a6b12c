#include "redis/batch.hpp"

#include "redis/join.hpp"
#include "redis/scan.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace latchkey::redis {

bool Batch::has_recipient() const {
    return std::ranges::any_of(requests,
                               [](const Request& each) { return !each.recipient.expired(); });
}

bool Batch::needs_replicas() const {
    return std::ranges::any_of(requests, [](const Request& each) {
        return !each.verb->informs && !each.recipient.expired();
    });
}

bool Batch::accepts(const Request& request, const Session& session) const {
    return requests.size() < max_size && &script() == request.verb->script &&
           (objects < script().most_objects || requests.back().key->text == request.key->text) &&
           session.group_of(bucket()) == session.group_of(request.key->bucket) &&
           request.route == Route::usual && requests.front().route == Route::usual;
}

void Batch::add(Request&& request) {
    objects += requests.empty() || requests.back().key->text != request.key->text ? 1 : 0;
    requests.push_back(std::move(request));
}

void Batch::append_to(std::string& out, const Session& session, bool with_source) const {
    constexpr std::size_t fixed_arguments = 5;
    append_header(out, fixed_arguments + requests.size());
    append_argument(out, with_source ? "EVAL" : "EVALSHA");
    append_argument(out, with_source ? script().source : script().sha1);

    append_argument(out, Digits{requests.size() + 1});
    append_argument(out, session.ledger(bucket()));
    for (const Request& request : requests) {
        append_argument(out, request.key->text);
    }

    // No text can hold a zero byte: JSON escapes it, and the process is printable.
    constexpr std::string_view end{"\0", 1};
    const std::array flags{static_cast<char>(writes), static_cast<char>(tacit)};
    std::string input;
    input.reserve(128 + (64 * requests.size()));
    append_all(input, {session.id,
                       end,
                       Digits{session.epoch},
                       end,
                       Digits{to_wire(stamp)},
                       end,
                       Digits{receipt_floor},
                       end,
                       session.process,
                       end,
                       {flags.data(), flags.size()}});
    for (const Request& request : requests) {
        append_all(input, {request.verb->name, end, session.id, ":", Digits{request.subject}, end,
                           Digits{request.lease.count()}, end, request.fields.json(), end});
    }
    append_argument(out, input);
}

// A reply that is matched to the wrong request could be a wrong grant, so order is not trusted.
bool Batch::is_answered_by(const Reply& candidate) const {
    const bool lone = candidate.type == Reply::Type::text;
    return requests.size() + 1 == (lone ? 2 : candidate.elements.size()) &&
           (lone ? cut(candidate.text, ' ').first : std::string_view{candidate[0].text}) ==
               std::string_view{Digits{to_wire(stamp)}};
}

Reply Batch::take_answer(std::size_t index) {
    if (reply->type != Reply::Type::text) {
        return std::move(reply->elements[index + 1]);
    }
    reply->text.erase(0, reply->text.find(' ') + 1);
    return std::move(*reply);
}

} // namespace latchkey::redis
