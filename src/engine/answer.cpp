#include "engine/answer.hpp"

#include "redis/scan.hpp"

#include <charconv>
#include <utility>

namespace latchkey::engine {

Answer Answer::from(redis::Reply&& reply, const redis::Delivery& delivery) {
    Answer answer{.text = std::move(reply.elements.empty() ? reply.text : reply.elements[0].text),
                  .delivery = delivery};
    for (std::size_t index = 1; index < reply.elements.size(); ++index) {
        answer.lines.push_back(std::move(reply.elements[index].text));
    }
    return answer;
}

std::string_view Answer::rest(std::size_t index) const {
    std::string_view left = text;
    for (; index > 0; --index) {
        const auto space = left.find(' ');
        left = space == std::string_view::npos ? std::string_view{} : left.substr(space + 1);
    }
    return left;
}

std::string_view Answer::word(std::size_t index) const {
    const std::string_view left = rest(index);
    return left.substr(0, left.find(' '));
}

std::int64_t Answer::number(std::size_t index) const {
    const std::string_view digits = word(index);
    std::int64_t number = 0;
    std::from_chars(digits.begin(), digits.end(), number);
    return number;
}

Timestamp Answer::time(std::size_t index) const {
    return Timestamp{std::chrono::milliseconds{number(index)}};
}

std::optional<Timestamp> Answer::optional_time(std::size_t index) const {
    return number(index) == 0 ? std::nullopt : std::optional{time(index)};
}

std::string_view Answer::host(std::size_t index) const {
    return redis::cut(rest(index), '\t').first;
}

std::string_view Answer::label(std::size_t index) const {
    return redis::cut(rest(index), '\t').second;
}

} // namespace latchkey::engine
