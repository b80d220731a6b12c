#include "fuzz.hpp"

#include <latchkey/duration.hpp>

void latchkey::fuzz::test_duration(std::string_view input) {
    using namespace std::chrono_literals;
    const auto duration = attempt([&] { return parse_duration(input); }).value;
    if (!duration) {
        return;
    }
    require(*duration >= 0s, "a duration is not negative", input);

    const auto written = to_string(*duration);
    const auto whole = std::chrono::floor<std::chrono::milliseconds>(duration->value());
    require(parse_duration(written) == whole, "what is written reads back the same", written);

    const auto longer = attempt([&] { return parse_duration(std::string{input} + " 1s"); }).value;
    require(!longer || *longer > *duration || *longer == Duration::forever(),
            "a longer duration saturates, and does not wrap", input);
}
