#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct redisReader; // NOLINT(readability-identifier-naming): hiredis names it

namespace latchkey::redis {

struct Reply { // NOLINT(misc-no-recursion)
    enum class Type : std::uint8_t { nil, text, error, integer, array };

    Type type = Type::nil;
    std::string text{};
    std::int64_t integer = 0;
    std::vector<Reply> elements{};

    [[nodiscard]] bool is_error() const { return type == Type::error; }

    /// Nil when there is no such element, so that a reply of the wrong shape is harmless.
    [[nodiscard]] const Reply& operator[](std::size_t index) const;
    /// The value after `name` in an array of names and values.
    [[nodiscard]] const Reply& field(std::string_view name) const;
};

/// Append RESP to `out`: a command is a header and then that many arguments.
void append_header(std::string& out, std::size_t arguments);
void append_argument(std::string& out, std::string_view argument);
[[nodiscard]] std::string encode(std::initializer_list<std::string_view> arguments);

class ProtocolError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Turns bytes into replies, in bounded memory whatever the bytes claim.
class Reader {
public:
    static constexpr std::size_t max_reply_size = std::size_t{64} << 20U;

    Reader();
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    void feed(std::string_view bytes);
    /// Empty until a whole reply has been fed. Throws `ProtocolError`.
    [[nodiscard]] std::optional<Reply> next();

    struct Progress {
        Reply reply;
        std::size_t size = 0;
    };

private:
    redisReader* reader_;
    Progress progress_;
};

} // namespace latchkey::redis
