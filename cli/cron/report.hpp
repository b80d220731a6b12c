#pragma once

#include "cron/crontab.hpp"

#include <latchkey/scheduler.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// What the cron commands print.
namespace latchkey::cli {

enum class Style : std::uint8_t { text, json };

[[nodiscard]] std::string show_times(const std::vector<std::string>& times, Style style);
[[nodiscard]] std::string show_crontab(const std::vector<CrontabJob>& jobs, Style style);
[[nodiscard]] std::string show_history(const std::vector<JobRecord>& records, std::string_view zone,
                                       Style style);

/// These write one line to standard error, with the time.
void log_event(const JobEvent& event, Style style);
void log_notice(std::string_view event, std::string_view message, Style style);

} // namespace latchkey::cli
