#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace latchkey::test {

struct Reply {
    std::string text;
    std::int64_t integer = 0;
    std::vector<Reply> elements;
};

/// Runs one command on a new connection to a loopback port, so it works across restarts. Throws
/// `std::runtime_error` for an error reply or none.
Reply redis_command(std::uint16_t port, const std::vector<std::string>& words);

} // namespace latchkey::test
