#include "cron/report.hpp"

#include "report/json.hpp"
#include "report/table.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

namespace latchkey::cli {
namespace {

using report::Json;
using report::json_line;
using report::json_of;
using report::Row;
using report::table;

Timestamp now() {
    return std::chrono::floor<Timestamp::duration>(std::chrono::system_clock::now());
}

std::string next_time(const Cron& cron) {
    const auto tick = cron.next(now());
    return tick ? to_rfc3339(*tick, cron.zone()) : "never";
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
        style == Style::json ? json_line(json) : fmt::format("{} {}\n", time, printable(message));
    static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

} // namespace

std::string show_times(const std::vector<std::string>& times, Style style) {
    if (style == Style::json) {
        return json_line(times);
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
    return style == Style::json ? json_line(json) : table(rows);
}

std::string show_history(const std::vector<JobRecord>& records, std::string_view zone,
                         Style style) {
    Json json = Json::array();
    std::vector<Row> rows{{"TICK", "ATTEMPT", "OUTCOME", "TOOK", "HOST", "ERROR"}};
    for (const JobRecord& record : records) {
        json.push_back(json_of(record, zone));
        rows.push_back(row_of(record, zone));
    }
    return style == Style::json ? json_line(json) : table(rows);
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
