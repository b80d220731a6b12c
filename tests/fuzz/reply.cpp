#include "fuzz.hpp"
#include "redis/protocol.hpp"

namespace latchkey::fuzz {
namespace {

using redis::Reply;

void write(std::string& out, const Reply& reply) {
    switch (reply.type) {
    case Reply::Type::nil:
        out += "$-1\r\n";
        break;
    case Reply::Type::text:
        redis::append_argument(out, reply.text);
        break;
    case Reply::Type::error:
        out += '-' + reply.text + "\r\n";
        break;
    case Reply::Type::integer:
        out += ':' + std::to_string(reply.integer) + "\r\n";
        break;
    case Reply::Type::array:
        redis::append_header(out, reply.elements.size());
        for (const Reply& element : reply.elements) {
            write(out, element);
        }
    }
}

struct Transcript {
    std::string replies;
    bool refused = false;

    bool operator==(const Transcript&) const = default;
};

Transcript read_in_pieces(std::string_view bytes, std::size_t piece) {
    Transcript transcript;
    redis::Reader reader;
    try {
        for (std::size_t at = 0; at < bytes.size(); at += piece) {
            reader.feed(bytes.substr(at, piece));
            while (const auto reply = reader.next()) {
                write(transcript.replies, *reply);
            }
        }
    } catch (const redis::ProtocolError&) {
        transcript.refused = true;
    }
    return transcript;
}

} // namespace

// libFuzzer's limit on a single allocation catches one whose size the input only claims.
void test_reply(std::string_view input) {
    const Transcript whole = read_in_pieces(input, input.size());
    require(read_in_pieces(input, 1) == whole && read_in_pieces(input, 7) == whole,
            "it does not matter how the bytes arrive", input);
    require(read_in_pieces(whole.replies, 64) == Transcript{whole.replies},
            "what was read reads back the same", input);

    const auto echo = read_in_pieces(redis::encode({input, "x"}), 5);
    require(echo == Transcript{redis::encode({input, "x"})}, "any bytes stay one argument", input);
}

} // namespace latchkey::fuzz
