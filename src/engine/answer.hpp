#pragma once

#include "redis/request.hpp"

#include <latchkey/timestamp.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::engine {

/// What a script says about one request: a word, then values, with spaces between.
struct Answer {
    std::string text;
    /// The rest of an answer that is an array.
    std::vector<std::string> lines{};
    redis::Delivery delivery{};
    /// It came over the client's channel, and `delivery` is that of the last request before it.
    bool pushed = false;

    [[nodiscard]] static Answer from(redis::Reply&& reply, const redis::Delivery& delivery);

    [[nodiscard]] bool is(std::string_view expected) const { return word(0) == expected; }
    /// Empty past the end.
    [[nodiscard]] std::string_view word(std::size_t index) const;
    /// From that word to the end.
    [[nodiscard]] std::string_view rest(std::size_t index) const;
    /// 0 for what is not a number.
    [[nodiscard]] std::int64_t number(std::size_t index) const;
    [[nodiscard]] Timestamp time(std::size_t index) const;
    /// Empty for 0.
    [[nodiscard]] std::optional<Timestamp> optional_time(std::size_t index) const;
    /// The two parts of a HOST, which is always last: the name, and after a tab the label.
    [[nodiscard]] std::string_view host(std::size_t index) const;
    [[nodiscard]] std::string_view label(std::size_t index) const;
};

} // namespace latchkey::engine
