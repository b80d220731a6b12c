#include "inspect/description.hpp"

#include "jobs/wire.hpp"
#include "redis/scan.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

// These follow the order of their enumerations.
constexpr auto kind_names =
    std::to_array<std::string_view>({"mutex", "shared_mutex", "semaphore", "election", "latch",
                                     "barrier", "phaser", "job", "once", "unknown"});
constexpr auto state_names =
    std::to_array<std::string_view>({"idle", "held", "awaited", "counting", "running", "retrying",
                                     "paused", "done", "broken", "unreadable"});

} // namespace

std::string_view to_string(ObjectKind kind) {
    return kind_names.at(std::to_underlying(kind));
}

std::string_view to_string(ObjectState state) {
    return state_names.at(std::to_underlying(state));
}

namespace inspect {
namespace {

using engine::Answer;

/// A list that keeps changing under the cursor is given up, after about 100,000 repeats.
constexpr int most_pages_without_news = 400;

/// The last one stands for any other word.
template <class Enumeration>
Enumeration named(const auto& names, std::string_view word) {
    return static_cast<Enumeration>(std::find(names.begin(), names.end() - 1, word) -
                                    names.begin());
}

ObjectInfo read_head(const std::string& name, const Answer& head) {
    return {.name = name,
            .kind = named<ObjectKind>(kind_names, head.word(2)),
            .state = named<ObjectState>(state_names, head.word(3)),
            .seen_at = head.time(1),
            .holder_count = head.number(7),
            .waiter_count = head.number(8),
            .reached = head.number(4),
            .total = head.number(5),
            .generation = head.number(6),
            .done_at = head.optional_time(9),
            .expires_at = head.optional_time(10)};
}

Participant read_participant(std::string_view line, Timestamp now) {
    const auto [facts, id] = redis::cut(line, '\n');
    const Answer words{.text = std::string{facts}};
    const auto has = [flags = words.word(6)](char flag) { return flags.contains(flag); };
    const auto since = words.optional_time(3);
    return {.host = std::string{words.host(8)},
            .pid = words.number(7),
            .label = std::string{words.label(8)},
            .age = since ? std::optional<Duration>{now - *since} : std::nullopt,
            .lease_left = has('b') ? Duration{} : words.time(4) - now,
            .token = static_cast<std::uint64_t>(words.number(2)),
            .permits = words.number(5),
            .id = std::string{id},
            .shared = has('s'),
            .revoked = has('r'),
            .arrived = has('a'),
            .absent = has('b')};
}

JobStatus read_job(const Answer& line, Timestamp now) {
    JobStatus status{.schedule = std::string{line.rest(6)},
                     .zone = "UTC",
                     .version = line.number(2),
                     .paused = line.number(3) != 0,
                     .running = line.number(4) != 0};
    try {
        jobs::look_ahead(status, jobs::Timetable::parse(status.schedule, line.time(1)),
                         line.optional_time(5), now);
    } catch (const std::invalid_argument&) {
        status.next_tick.reset(); // The replicas may know a zone that this machine lacks.
    }
    return status;
}

std::string read_cause(const Answer& line) {
    return line.word(2).empty()
               ? std::string{line.word(1)}
               : fmt::format("{} (pid {} on {})", line.word(1), line.number(2), line.host(3));
}

std::string why_unreadable(const Answer& answer) {
    if (answer.is("format") || answer.is("kind")) {
        return fmt::format("this version does not know the {}", printable(answer.text));
    }
    return answer.is("foreign") ? "it is not latchkey's data" : "its records are damaged";
}

} // namespace

redis::Fields Description::question() const {
    redis::Fields fields;
    fields.add("full", detail_ == Detail::full);
    if (!cursors_.empty()) {
        fields.add("only", cursors_.begin()->first).add("cursor", cursors_.begin()->second);
    }
    return fields;
}

void Description::add(Answer answer) {
    if (answer.is("later")) {
        return;
    }
    if (answer.is("denied")) {
        throw Misconfigured{object_->describe(
            "the ACL user may not run HSCAN, which finds the ids that have counted a latch down; "
            "give it an operator's rights, +scan +hscan")};
    }
    if (std::exchange(answered_, true)) {
        cursors_.erase(cursors_.begin());
    } else if (answer.is("object")) {
        info_ = read_head(object_->name, answer);
    } else if (!answer.is("missing")) {
        info_ = ObjectInfo{.name = object_->name, .cause = why_unreadable(answer)};
    }
    if (!info_ || answer.word(2) != to_string(info_->kind)) {
        cursors_.clear();
        return;
    }
    bool news = false;
    for (std::string& text : answer.lines) {
        news = add_line(*info_, {.text = std::move(text)}, answer.time(1)) || news;
    }
    if (!news && ++pages_without_news_ > most_pages_without_news) {
        std::erase_if(cursors_, [](const auto& cursor) { return cursor.first != "ids"; });
    }
}

bool Description::add_line(ObjectInfo& info, const Answer& line, Timestamp now) {
    if (line.is("holders") || line.is("waiters")) {
        auto& list = line.is("holders") ? info.holders : info.waiters;
        // Newcomers could keep the end of a list out of reach.
        const auto wanted = line.is("holders") ? info.holder_count : info.waiter_count;
        if (std::ssize(list) < wanted && listed_.emplace(line.word(1)).second) {
            list.push_back(read_participant(line.text, now));
            return true;
        }
    } else if (line.is("ids")) {
        info.ids.emplace_back(line.rest(1));
    } else if (line.is("more")) {
        const bool full =
            line.word(1) == "holders"
                ? std::ssize(info.holders) >= info.holder_count
                : line.word(1) == "waiters" && std::ssize(info.waiters) >= info.waiter_count;
        if (!full) {
            cursors_.emplace(line.word(1), line.rest(2));
        }
    } else if (line.is("cause")) {
        info.cause = read_cause(line);
    } else if (line.is("job")) {
        info.job = {.status = read_job(line, now)};
    } else if (line.is("last_run") && info.job) {
        info.job->last_run = jobs::read_record(line.rest(1));
    }
    return false;
}

std::optional<ObjectInfo> Description::take() {
    if (!info_) {
        return std::nullopt;
    }
    ObjectInfo& info = *info_;
    if (detail_ == Detail::full) {
        info.holder_count = std::ssize(info.holders);
        info.waiter_count = std::ssize(info.waiters);
    }
    // A summary has only the first of each.
    if (std::ranges::any_of(info.holders | std::views::take(1), &Participant::shared) ||
        std::ranges::any_of(info.waiters | std::views::take(1), &Participant::shared)) {
        info.kind = ObjectKind::shared_mutex;
    }
    std::ranges::sort(info.ids);
    info.ids.erase(std::ranges::unique(info.ids).begin(), info.ids.end());
    return std::move(info_);
}

} // namespace inspect
} // namespace latchkey
