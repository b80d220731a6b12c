#include <latchkey/scheduler.hpp>

#include "engine/core.hpp"
#include "jobs/roster.hpp"
#include "jobs/wire.hpp"

#include <latchkey/errors.hpp>

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace latchkey {
namespace {

using namespace std::chrono_literals;
using jobs::Sighting;
using jobs::Timetable;

/// The server's numbers are doubles.
constexpr std::int64_t max_version = (std::int64_t{1} << 53) - 1;

/// A job on the server, for the calls that wait for its answer.
class StoredJob {
public:
    StoredJob(const Client& client, std::string_view name)
        : core_{engine::Core::of(client)}, object_{core_->object("job", name)} {}

    [[nodiscard]] const std::shared_ptr<const engine::Object>& object() const { return object_; }

    // NOLINTNEXTLINE(modernize-use-nodiscard)
    engine::Answer call(const redis::Verb& verb, std::initializer_list<std::string_view> expected,
                        const redis::Fields& fields = {}) const {
        engine::Answer answer = core_->engine().call(object_, verb, fields);
        if (std::ranges::contains(expected, answer.word(0))) {
            return answer;
        }
        if (answer.is("missing")) {
            throw Misconfigured{
                object_->describe("there is no such job; check the name, or add it first")};
        }
        std::rethrow_exception(object_->refusal(answer));
    }

    [[nodiscard]] Sighting look(std::initializer_list<std::string_view> expected) const {
        return jobs::read_sighting(call(jobs::look_verb, expected)).value();
    }

    /// Makes `wanted` the stored schedule, unless a higher version is. Returns what is stored then.
    [[nodiscard]] std::pair<Sighting, Timetable> define(const Timetable& wanted,
                                                        std::int64_t version) const {
        const auto deadline = redis::from_now(object_->settings->request_timeout);
        for (bool defined = false;;) {
            Sighting seen = look({"job", "missing"});
            const Timestamp now = seen.now();
            Timetable next = wanted.succeeding(nullptr, now);
            jobs::Plan plan{.cursor = now - 1ms};
            if (seen.state) {
                Timetable stored = jobs::stored_timetable(*object_, seen);
                next = wanted.succeeding(&stored, now);
                const bool same = next.text() == seen.schedule;
                if (defined || version < seen.state->version ||
                    (same && version == seen.state->version)) {
                    return {std::move(seen), std::move(stored)};
                }
                plan = same ? jobs::Plan{.cursor = seen.state->cursor}
                            : jobs::plan_replacement(*seen.state, stored, next, now);
                next = same ? stored : next;
            }
            defined = call(jobs::define_verb, {"done", "stale"},
                           jobs::define_fields(seen.state, plan, next, version, now))
                          .is("done");
            if (!defined && redis::Clock::now() > deadline) {
                throw Unavailable{object_->describe(
                    "it changes faster than its schedule can be replaced; pause it first")};
            }
        }
    }

private:
    std::shared_ptr<engine::Core> core_;
    std::shared_ptr<const engine::Object> object_;
};

void check(const engine::Object& object, const Scheduler::Body& body, const JobOptions& options) {
    const auto require = [&object](bool holds, std::string_view rule) {
        if (!holds) {
            throw std::invalid_argument{object.describe(rule)};
        }
    };
    object.check_lease(options.lease);
    options.retry.validate();
    require(body != nullptr, "its function is empty");
    require(options.timeout > Duration{}, "the timeout must be longer than zero");
    require(options.catch_up >= 1s, "catch_up must be at least 1s, as every claim takes a moment");
    require(options.version >= 0 && options.version <= max_version,
            "the version must be from 0 to 2^53 - 1");
}

} // namespace

Scheduler::Scheduler(const Client& client, SchedulerOptions options)
    : client_{client},
      roster_{std::make_shared<jobs::Roster>(engine::Core::of(client), std::move(options))} {}

Scheduler::~Scheduler() {
    if (roster_) {
        stop();
    }
}

void Scheduler::add(std::string_view name, const Schedule& schedule, Body body,
                    JobOptions options) {
    const StoredJob job{client_, name};
    check(*job.object(), body, options);
    const Timetable wanted{schedule, {}};
    roster_->check_open(*job.object());
    auto [sighting, timetable] = job.define(wanted, options.version);
    roster_->add(job.object(), std::make_shared<jobs::Job>(std::move(body), std::move(options)),
                 sighting, std::move(timetable));
}

bool Scheduler::remove(std::string_view name) {
    return roster_->remove(std::string{name});
}

void Scheduler::stop() {
    stop(roster_->default_grace());
}

void Scheduler::stop(Duration grace) {
    roster_->stop(grace);
}

bool Scheduler::trigger(std::string_view name) const {
    return StoredJob{client_, name}.call(jobs::trigger_verb, {"done", "pending"}).is("done");
}

void Scheduler::pause(std::string_view name) const {
    StoredJob{client_, name}.call(jobs::pause_verb, {"done"}, redis::Fields{}.add("paused", true));
}

void Scheduler::resume(std::string_view name) const {
    StoredJob{client_, name}.call(jobs::pause_verb, {"done"});
}

bool Scheduler::forget(std::string_view name) const {
    return StoredJob{client_, name}.call(jobs::forget_verb, {"done", "running"}).is("done");
}

JobStatus Scheduler::status(std::string_view name) const {
    const StoredJob job{client_, name};
    const Sighting seen = job.look({"job"});
    const jobs::JobState& state = *seen.state;
    JobStatus status{.schedule = seen.schedule,
                     .zone = {},
                     .version = state.version,
                     .paused = state.paused,
                     .running = state.run.has_value()};
    jobs::look_ahead(status, jobs::stored_timetable(*job.object(), seen), state.ended, seen.now());
    return status;
}

std::vector<JobRecord> Scheduler::history(std::string_view name) const {
    const engine::Answer answer = StoredJob{client_, name}.call(jobs::history_verb, {"history"});
    std::vector<JobRecord> records;
    std::ranges::transform(answer.lines, std::back_inserter(records), jobs::read_record);
    return records;
}

} // namespace latchkey
