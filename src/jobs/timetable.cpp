#include "jobs/timetable.hpp"

#include <latchkey/limits.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace latchkey::jobs {
namespace {

using namespace std::chrono_literals;

constexpr auto min_interval = 10ms;
constexpr std::size_t max_expressions = 1000;

std::chrono::milliseconds checked_interval(Duration interval) {
    if (interval < min_interval || interval > limits::max_retention) {
        throw std::invalid_argument{fmt::format(
            "a job's period or delay must be from {} to {}, not {}", to_string(min_interval),
            to_string(limits::max_retention), to_string(interval))};
    }
    return std::chrono::round<std::chrono::milliseconds>(interval.value());
}

/// Takes what precedes `separator` off `text`, and the separator too.
std::string_view take(std::string_view& text, char separator) {
    const auto part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

} // namespace

Timetable::Timetable(const Schedule& schedule, Timestamp since) : since_{since} {
    if (const auto* const rate = std::get_if<FixedRate>(&schedule)) {
        period_ = checked_interval(rate->period);
    } else if (const auto* const delay = std::get_if<FixedDelay>(&schedule)) {
        delay_ = checked_interval(delay->delay);
    } else if (const auto* const cron = std::get_if<Cron>(&schedule)) {
        crons_ = {*cron};
    } else {
        crons_ = std::get<std::vector<Cron>>(schedule);
        if (crons_.empty() || crons_.size() > max_expressions) {
            throw std::invalid_argument{
                fmt::format("a job needs from 1 to {} cron expressions, not {}", max_expressions,
                            crons_.size())};
        }
    }
}

Timetable Timetable::parse(std::string_view text, Timestamp since) {
    std::vector<Cron> crons;
    while (!text.empty()) {
        std::string_view line = take(text, '\n');
        const std::string_view kind = take(line, ' ');
        if (kind == "rate") {
            return {FixedRate{parse_duration(line)}, since};
        }
        if (kind == "delay") {
            return {FixedDelay{parse_duration(line)}, since};
        }
        if (kind != "cron") {
            throw std::invalid_argument{fmt::format("unknown kind of schedule {}", quote(kind))};
        }
        const std::string_view zone = take(line, ' ');
        crons.emplace_back(line, zone);
    }
    return {crons, since};
}

std::string Timetable::text() const {
    if (crons_.empty()) {
        return period_ > 0ms ? "rate " + to_string(period_) : "delay " + to_string(delay_);
    }
    std::set<std::string> lines;
    for (const Cron& cron : crons_) {
        lines.insert(fmt::format("cron {} {}", cron.zone(), cron.expression()));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
}

Timetable Timetable::succeeding(const Timetable* stored, Timestamp since) const {
    Timetable next = *this;
    next.since_ = since;
    if (!stored || stored->crons_.empty()) {
        return next;
    }
    for (Cron& cron : next.crons_) {
        if (!cron.zone_is_stated()) {
            const auto same =
                std::ranges::find(stored->crons_, cron.expression(), &Cron::expression);
            const Cron& model = same == stored->crons_.end() ? stored->crons_.front() : *same;
            cron = Cron{cron.expression(), model.zone()};
        }
    }
    return next;
}

Timestamp Timetable::after(Timestamp time) const {
    if (period_ > 0ms) {
        return time < since_ ? since_ : time + period_ - (time - since_) % period_;
    }
    Timestamp first = never;
    for (const Cron& cron : crons_) {
        if (const auto tick = cron.next(time)) {
            first = std::min<Timestamp>(first, *tick);
        }
    }
    return first;
}

std::optional<Ticks> Timetable::between(Timestamp from, Timestamp through) const {
    const Timestamp first = after(from);
    if (first > through) {
        return std::nullopt;
    }
    if (period_ > 0ms) {
        const std::int64_t more = (through - first) / period_;
        return Ticks{.first = first, .last = first + more * period_, .count = more + 1};
    }
    Ticks ticks{.first = first, .last = first};
    for (Timestamp next = after(first); next <= through && ticks.count < max_counted;
         next = after(next)) {
        ticks.last = next;
        ++ticks.count;
    }
    // Bisects for the last one: no tick lies between `end` and `through`.
    for (Timestamp end = through; ticks.count == max_counted && ticks.last < end;) {
        const Timestamp middle = ticks.last + (end - ticks.last) / 2;
        if (const Timestamp next = after(middle); next <= through) {
            ticks.last = next;
        } else {
            end = middle;
        }
    }
    return ticks;
}

Timestamp Timetable::after_run(std::optional<Timestamp> ended) const {
    if (delay_ == 0ms) {
        return never;
    }
    return ended ? std::max(*ended + delay_, since_) : since_;
}

std::string_view Timetable::zone_of(Timestamp tick) const {
    if (crons_.empty()) {
        return "UTC";
    }
    const auto its = std::ranges::find_if(
        crons_, [tick](const Cron& cron) { return cron.next(tick - 1ms) == tick; });
    return (its == crons_.end() ? crons_.front() : *its).zone();
}

} // namespace latchkey::jobs
