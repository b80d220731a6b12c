#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <string_view>

/// `EXPECT_THROW` for a call whose result is `[[nodiscard]]`.
#define EXPECT_FAILS(call, Exception) EXPECT_THROW(static_cast<void>(call), Exception)

namespace latchkey::test {

/// The message of the `Exception` that `call` must throw.
template <class Exception, class Call>
std::string message_of(Call call) {
    try {
        static_cast<void>(call());
    } catch (const Exception& error) {
        return error.what();
    }
    ADD_FAILURE() << "nothing was thrown";
    return {};
}

inline ::testing::AssertionResult mentions(std::string_view text, std::string_view part) {
    return ::testing::AssertionResult{text.contains(part)} << "looked for <" << part << "> in <"
                                                           << text << ">";
}

class Stopwatch {
public:
    [[nodiscard]] std::chrono::nanoseconds elapsed() const {
        return std::chrono::steady_clock::now() - start_;
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace latchkey::test
