#pragma once

#include <latchkey/cron.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace latchkey::cli {

/// What a crontab line runs.
struct CrontabCommand {
    std::string text;
    /// What followed the first `%`, for its standard input.
    std::string input;
    /// The `NAME=value` lines above it.
    std::map<std::string, std::string> environment;

    [[nodiscard]] std::string shell() const;

    friend bool operator==(const CrontabCommand&, const CrontabCommand&) = default;
};

struct CrontabJob {
    /// From `LATCHKEY_NAME`, or else a hash of the command.
    std::string name;
    CrontabCommand command;
    std::int64_t version = 0;

    /// One of each per line.
    std::vector<Cron> schedules;
    std::vector<std::size_t> lines;
};

/// Reads a file, or standard input for `-`. Throws `std::invalid_argument` with the number and the
/// cause of each wrong line.
[[nodiscard]] std::vector<CrontabJob> read_crontab(const std::string& path);

} // namespace latchkey::cli
