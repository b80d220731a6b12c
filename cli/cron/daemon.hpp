#pragma once

#include "cron/report.hpp"

#include <latchkey/client.hpp>
#include <latchkey/scheduler.hpp>

#include <functional>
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
    /// The address to serve them on.
    std::optional<std::string> metrics;
    Style style;
};

/// Runs a crontab until TERM or INT, and reloads it on HUP. Call it before there is any other
/// thread, since threads inherit the blocking of signals.
void run_daemon(const std::function<Client(Observer)>& connect, const DaemonSettings& settings);

} // namespace latchkey::cli
