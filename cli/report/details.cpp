#include "report/details.hpp"

#include "report/summary.hpp"
#include "report/table.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace latchkey::cli::report {
namespace {

std::string moment(Timestamp time, const ObjectInfo& object) {
    return fmt::format("{} ({})",
                       to_rfc3339(std::chrono::floor<std::chrono::seconds>(time),
                                  object.job ? object.job->status.zone : "UTC"),
                       relative(time, object.seen_at));
}

void add_job_rows(std::vector<Row>& rows, const ObjectInfo& object, const JobInfo& job) {
    for (const auto line : std::views::split(job.status.schedule, '\n')) {
        rows.push_back({"Schedule", printable(std::string_view{line})});
    }
    if (const auto& run = job.last_run) {
        rows.push_back({"Last run", moment(run->started, object)});
        rows.push_back(
            {"Outcome",
             fmt::format("{} {} after {} on {}, pid {}{}{}",
                         run->recovery ? "recovery" : fmt::format("attempt {}", run->attempt),
                         to_string(run->outcome), rough(run->duration), printable(run->host),
                         run->pid, run->error.empty() ? "" : ": ", printable(run->error))});
    } else {
        rows.push_back({"Last run", "none"});
    }
    const std::string next = job.status.next_tick ? moment(*job.status.next_tick, object) : "none";
    rows.push_back({"Next run", job.status.paused ? "none while it is paused" : next});
}

std::string note_on(const Participant& one, ObjectKind kind) {
    if (one.revoked || one.absent) {
        return one.revoked ? "forced to let go" : "left, and stays counted";
    }
    if (kind == ObjectKind::shared_mutex) {
        return one.shared ? "reader" : "writer";
    }
    if (kind == ObjectKind::phaser && one.arrived) {
        return "arrived";
    }
    return "";
}

void drop_empty_columns(std::vector<Row>& rows) {
    for (std::size_t column = rows.front().size(); column-- > 0;) {
        const bool empty = std::ranges::all_of(
            rows | std::views::drop(1), [column](const Row& row) { return row[column].empty(); });
        for (Row& row : rows) {
            if (empty) {
                row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
            }
        }
    }
}

std::string roster(std::string_view title, const std::vector<Participant>& all, ObjectKind kind) {
    if (all.empty()) {
        return "";
    }
    std::vector<Row> rows{{"#", kind == ObjectKind::election ? "VALUE" : "ID", "HOST", "PID",
                           "LABEL", "PERMITS", "AGE", "LEASE LEFT", "TOKEN", "NOTE"}};
    for (const Participant& one : all) {
        rows.push_back({std::to_string(rows.size()), shown(one.id), printable(one.host),
                        std::to_string(one.pid), printable(one.label),
                        kind == ObjectKind::semaphore ? std::to_string(one.permits) : "",
                        one.age ? rough(*one.age) : "", one.absent ? "" : rough(one.lease_left),
                        one.token == 0 ? "" : std::to_string(one.token), note_on(one, kind)});
    }
    drop_empty_columns(rows);
    return fmt::format("\n{} ({})\n{}", title, all.size(), table(rows));
}

std::string_view title_of_holders(ObjectKind kind) {
    switch (kind) {
    case ObjectKind::election:
        return "Leader";
    case ObjectKind::phaser:
        return "Parties";
    case ObjectKind::job:
    case ObjectKind::once:
        return "Runner";
    default:
        return "Holders";
    }
}

} // namespace

std::string details(const ObjectInfo& object) {
    const bool barrier = object.kind == ObjectKind::barrier;
    std::vector<Row> rows{{"Name", shown(object.name)},
                          {"Kind", std::string{to_string(object.kind)}},
                          {"State", summary(object)}};
    if (barrier) {
        rows.push_back({"Generation", std::to_string(object.generation)});
    }
    if (object.job) {
        add_job_rows(rows, object, *object.job);
    }
    if (object.expires_at) {
        rows.push_back({"Expires", moment(*object.expires_at, object)});
    }
    std::string text = table(rows);
    text += roster(title_of_holders(object.kind), object.holders, object.kind);
    text += roster(barrier ? "Arrived" : "Waiters", object.waiters, object.kind);
    if (!object.ids.empty()) {
        text += fmt::format("\nIds counted down ({})\n", object.ids.size());
    }
    for (const std::string& id : object.ids) {
        text += shown(id) + '\n';
    }
    return text;
}

Misconfigured no_such_object(std::string_view name, std::string_view server) {
    return Misconfigured{fmt::format("there is no object {} on {}; a lock exists only while it is "
                                     "in use, and 'latchkey ls' lists what does",
                                     quote(name), server)};
}

} // namespace latchkey::cli::report
