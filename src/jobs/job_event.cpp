#include <latchkey/scheduler.hpp>

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <cstdio>

namespace latchkey {
namespace {

std::string ticks_of(const JobRecord& record, std::string_view zone) {
    const std::string first = to_rfc3339(record.tick, zone);
    if (record.ticks > 1) {
        return fmt::format("{} ticks from {} to {}", record.ticks, first,
                           to_rfc3339(record.last_tick, zone));
    }
    return (record.triggered ? "triggered " : "tick ") + first;
}

std::string what_happened(const JobEvent& event) {
    const JobRecord& record = event.record;
    const std::string step =
        record.recovery ? "recovery" : fmt::format("attempt {}", record.attempt);
    if (event.kind == JobEvent::Kind::started) {
        return step + " started";
    }
    if (record.outcome == JobOutcome::skipped) {
        return record.attempt == 0 ? "skipped" : step + " skipped";
    }
    if (record.outcome == JobOutcome::died) {
        return fmt::format("{} died (pid {} on {})", step, record.pid, printable(record.host));
    }
    return fmt::format("{} {} after {}", step,
                       record.outcome == JobOutcome::timed_out ? "timed out"
                                                               : to_string(record.outcome),
                       to_string(record.duration));
}

} // namespace

std::string to_string(const JobEvent& event) {
    std::string error = printable(event.record.error);
    if (event.kind == JobEvent::Kind::trouble) {
        return error; // it names the job and the server
    }
    return fmt::format("job {}, {}: {}{}{}", quote(event.job), ticks_of(event.record, event.zone),
                       what_happened(event), error.empty() ? "" : ": ", error);
}

void log_job_problems(const JobEvent& event) {
    if (event.record.outcome != JobOutcome::succeeded) {
        fmt::print(stderr, "latchkey: {}\n", to_string(event));
    }
}

} // namespace latchkey
