#include "report/summary.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace latchkey::cli::report {
namespace {

/// " by web-3, pid 4121, for 12 s", of the first holder.
std::string by_whom(const ObjectInfo& object) {
    if (object.holders.empty()) {
        return "";
    }
    const Participant& holder = object.holders.front();
    return fmt::format(" by {}{}, pid {}, for {}{}", printable(holder.host),
                       holder.label.empty() ? "" : " (" + printable(holder.label) + ")", holder.pid,
                       rough(holder.age.value_or(Duration{})),
                       holder.revoked ? ", and forced to let go" : "");
}

std::string summary_of_holds(const ObjectInfo& object) {
    const std::string_view longest = object.holder_count > 1 ? ", longest" : "";
    if (object.kind == ObjectKind::semaphore) {
        return fmt::format("{} of {} permits held{}{}", object.reached, object.total, longest,
                           by_whom(object));
    }
    if (object.holders.empty()) {
        return object.kind == ObjectKind::election ? "no leader" : "free";
    }
    if (object.kind == ObjectKind::election) {
        return fmt::format("led as {}{}", quote(object.holders.front().id), by_whom(object));
    }
    if (object.holder_count > 1) {
        return fmt::format("held by {} readers{}{}", object.holder_count, longest, by_whom(object));
    }
    return (object.holders.front().shared ? "read" : "held") + by_whom(object);
}

std::string summary_of_parties(const ObjectInfo& object) {
    const bool phaser = object.kind == ObjectKind::phaser;
    if (object.state == ObjectState::done) {
        return phaser ? "terminated" : "spent";
    }
    std::string text = fmt::format("{} of {} arrived", object.reached, object.total);
    if (phaser) {
        text += fmt::format(" in phase {}", object.generation);
    }
    if (object.state == ObjectState::running) {
        text += phaser ? ", and the hook runs" : ", and the action runs";
    }
    return text;
}

std::string summary_of_job(const ObjectInfo& object, const JobInfo& job) {
    if (object.state == ObjectState::running) {
        return "being run" + by_whom(object);
    }
    std::string text =
        job.last_run
            ? fmt::format("{}{} {}", job.last_run->recovery ? "failed, and its recovery " : "",
                          to_string(job.last_run->outcome),
                          relative(job.last_run->started, object.seen_at))
            : "never ran";
    if (object.state == ObjectState::retrying) {
        text += "; waits for its next attempt";
    } else if (object.state == ObjectState::paused) {
        text += "; paused";
    } else if (job.status.next_tick) {
        text += (*job.status.next_tick < object.seen_at ? "; due " : "; next ") +
                relative(*job.status.next_tick, object.seen_at);
    }
    return text;
}

} // namespace

std::string summary(const ObjectInfo& object) {
    if (!object.cause.empty()) {
        return fmt::format("{}: {}", to_string(object.state), printable(object.cause));
    }
    if (object.state == ObjectState::awaited) {
        return "not created yet";
    }
    if (object.job) {
        return summary_of_job(object, *object.job);
    }
    switch (object.kind) {
    case ObjectKind::latch:
        return fmt::format("{}{} of {} counted down",
                           object.state == ObjectState::done ? "open: " : "", object.reached,
                           object.total);
    case ObjectKind::barrier:
    case ObjectKind::phaser:
        return summary_of_parties(object);
    case ObjectKind::once:
        if (object.done_at) {
            return "succeeded " + relative(*object.done_at, object.seen_at);
        }
        return object.holders.empty() ? "not run yet" : "being run" + by_whom(object);
    default:
        return summary_of_holds(object);
    }
}

std::string shown(std::string_view name) {
    const bool plain = printable(name) == name && !name.starts_with('"') &&
                       !name.starts_with(' ') && !name.ends_with(' ');
    return plain ? std::string{name} : quote(name);
}

std::string rough(Duration duration) {
    using namespace std::chrono_literals;
    const auto time = std::max(duration.value(), 0ns);
    if (time < 1s) {
        return fmt::format("{} ms", time / 1ms);
    }
    if (time < 1min) {
        return fmt::format("{} s", time / 1s);
    }
    if (time < 1h) {
        return fmt::format("{} min {} s", time / 1min, time % 1min / 1s);
    }
    return time < 24h ? fmt::format("{} h {} min", time / 1h, time % 1h / 1min)
                      : fmt::format("{} d {} h", time / 24h, time % 24h / 1h);
}

std::string relative(Timestamp time, Timestamp now) {
    return time > now ? "in " + rough(time - now) : rough(now - time) + " ago";
}

} // namespace latchkey::cli::report
