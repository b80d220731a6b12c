#include "cron/report.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdio>

namespace latchkey::cli {
namespace {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

/// ASCII only, so that no name can steer a terminal.
std::string line_of(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

std::string table(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            // fmt pads by display width, so the padding that it leaves out tells that width.
            const std::size_t size = row[column].size();
            const std::size_t padding = fmt::formatted_size("{:{}}", row[column], size + 1) - size;
            widths[column] = std::max(widths[column], size + 1 - padding);
        }
    }
    std::string text;
    for (const Row& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            text += fmt::format("{:{}}", row[column], widths[column] + 2);
        }
        text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
    }
    return text;
}

Timestamp now() {
    return std::chrono::floor<Timestamp::duration>(std::chrono::system_clock::now());
}

std::string next_time(const Cron& cron) {
    const auto tick = cron.next(now());
    return tick ? to_rfc3339(*tick, cron.zone()) : "never";
}

Json json_of(const JobRecord& record, std::string_view zone) {
    Json json{{"tick", to_rfc3339(record.tick, zone)},
              {"outcome", to_string(record.outcome)},
              {"attempt", record.attempt},
              {"recovery", record.recovery},
              {"triggered", record.triggered}};
    if (record.outcome == JobOutcome::skipped) {
        json["last_tick"] = to_rfc3339(record.last_tick, zone);
        json["ticks"] = record.ticks;
    } else {
        json["host"] = record.host;
        json["pid"] = record.pid;
        json["token"] = record.token;
        json["started"] = to_rfc3339(record.started, zone);
        json["duration_ms"] = record.duration.value() / std::chrono::milliseconds{1};
    }
    if (!record.error.empty()) {
        json["error"] = record.error;
    }
    return json;
}

Row row_of(const JobRecord& record, std::string_view zone) {
    const bool ran = record.outcome != JobOutcome::skipped;
    const std::string attempt = record.attempt == 0 ? "-" : std::to_string(record.attempt);
    const std::string stretch = record.ticks > 1 ? fmt::format("{} ticks, to {}: ", record.ticks,
                                                               to_rfc3339(record.last_tick, zone))
                                                 : "";
    return {to_rfc3339(record.tick, zone) + (record.triggered ? " (triggered)" : ""),
            record.recovery ? "recovery" : attempt,
            std::string{to_string(record.outcome)},
            ran ? to_string(record.duration) : "-",
            ran ? fmt::format("{}:{}", printable(record.host), record.pid) : "-",
            stretch + printable(record.error)};
}

// A log that cannot be written is no reason to stop running jobs.
void log(std::string_view event, std::string_view message, const Json& details, Style style) {
    const std::string time = to_rfc3339(std::chrono::floor<std::chrono::seconds>(now()));
    Json json{{"time", time}, {"event", event}};
    json.update(details);
    json["message"] = message;
    const std::string line =
        style == Style::json ? line_of(json) : fmt::format("{} {}\n", time, printable(message));
    static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

} // namespace

std::string show_times(const std::vector<std::string>& times, Style style) {
    if (style == Style::json) {
        return line_of(times);
    }
    return times.empty() ? "" : fmt::format("{}\n", fmt::join(times, "\n"));
}

std::string show_crontab(const std::vector<CrontabJob>& jobs, Style style) {
    Json json = Json::array();
    std::vector<Row> rows{{"LINE", "JOB", "SCHEDULE", "ZONE", "NEXT", "COMMAND"}};
    for (const CrontabJob& job : jobs) {
        Json schedules = Json::array();
        for (std::size_t index = 0; index < job.schedules.size(); ++index) {
            const Cron& cron = job.schedules[index];
            const std::string next = next_time(cron);
            schedules.push_back({{"line", job.lines[index]},
                                 {"expression", cron.expression()},
                                 {"zone", cron.zone()},
                                 {"next", next}});
            const std::string& input = job.command.input;
            rows.push_back({std::to_string(job.lines[index]), printable(job.name),
                            cron.expression(), cron.zone(), next,
                            printable(job.command.text) +
                                (input.empty() ? "" : "  with the input " + quote(input))});
        }
        json.push_back({{"job", job.name},
                        {"command", job.command.text},
                        {"input", job.command.input},
                        {"shell", job.command.shell()},
                        {"environment", job.command.environment},
                        {"schedules", schedules}});
    }
    return style == Style::json ? line_of(json) : table(rows);
}

std::string show_history(const std::vector<JobRecord>& records, std::string_view zone,
                         Style style) {
    Json json = Json::array();
    std::vector<Row> rows{{"TICK", "ATTEMPT", "OUTCOME", "TOOK", "HOST", "ERROR"}};
    for (const JobRecord& record : records) {
        json.push_back(json_of(record, zone));
        rows.push_back(row_of(record, zone));
    }
    return style == Style::json ? line_of(json) : table(rows);
}

void log_event(const JobEvent& event, Style style) {
    Json details{{"job", event.job}};
    std::string_view name = "trouble";
    if (event.kind != JobEvent::Kind::trouble) {
        details.update(json_of(event.record, event.zone));
        details.erase("outcome");
        name = to_string(event.record.outcome);
    }
    if (event.kind == JobEvent::Kind::started) {
        details.erase("duration_ms");
        name = "started";
    }
    log(name, to_string(event), details, style);
}

void log_notice(std::string_view event, std::string_view message, Style style) {
    log(event, message, Json::object(), style);
}

} // namespace latchkey::cli
