#pragma once

#include "cron/report.hpp"

#include <latchkey/client.hpp>
#include <latchkey/scheduler.hpp>

#include <optional>
#include <string>

namespace latchkey::cli {

struct DaemonSettings {
    std::string crontab;
    std::string group;
    /// For every job. The recovery and the version are filled in.
    JobOptions job;
    /// A shell command.
    std::optional<std::string> recover;
    Duration grace;
    Style style;
};

/// Runs a crontab until TERM or INT, and reloads it on HUP. `client` must not have been used yet,
/// since threads inherit the blocking of signals.
void run_daemon(const Client& client, const DaemonSettings& settings);

} // namespace latchkey::cli
