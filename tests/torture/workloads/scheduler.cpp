#include "torture/worker.hpp"

#include <latchkey/scheduler.hpp>

#include <memory>
#include <stdexcept>

namespace latchkey::torture {
namespace {

void record_run(const Worker& worker, const Run& run, int attempt, Time length) {
    const Time began = now();
    worker.journal.record("ran", run.job,
                          {{"tick", run.tick.time_since_epoch().count()}, {"attempt", attempt}});
    // When it was asked for is not known, so only runs that were valid are held to an order.
    if (worker.hold(*run.lease, {.object = run.job}, length)) {
        worker.journal.record("progress", run.job, {{"asked", began}});
    }
}

void add(const Worker& worker, Scheduler& scheduler, const std::string& name,
         const Schedule& schedule, Time longest, int attempts) {
    const auto body = [&worker, longest](const Run& run) {
        Dice dice{run.token, run.job};
        record_run(worker, run, run.attempt, dice.between(0ms, longest));
        if (dice.one_in(3)) {
            throw std::runtime_error{"a planned failure"};
        }
    };
    const auto recover = [&worker](const Run& run, const std::exception_ptr&) {
        record_run(worker, run, 0, 0ms);
    };
    worker.journal.record("aim", name);
    scheduler.add(name, schedule, body,
                  {.retry = {.attempts = attempts, .delay = 100ms},
                   .recover = recover,
                   .lease = short_lease});
}

void start_scheduler(Worker& worker) {
    const auto note = [&worker](const JobEvent& event) {
        if (event.kind == JobEvent::Kind::trouble) {
            worker.journal.record("trouble", event.job, {}, event.record.error);
        }
    };
    const auto scheduler =
        std::make_shared<Scheduler>(worker.client, SchedulerOptions{.on_event = note});
    const std::string own_job = "job-of-" + std::to_string(worker.number);

    // Jobs are added once: after a loss of data, it is for the scheduler to store them again.
    worker.repeat("scheduler", [&worker, scheduler, own_job, added = false](Dice&) mutable {
        if (!added) {
            add(worker, *scheduler, "job-cron", Cron{"* * * * * *", "UTC"}, 1ms, 1);
            add(worker, *scheduler, "job-rate", FixedRate{900ms}, 1s, 2);
            add(worker, *scheduler, "job-delay", FixedDelay{1s}, 200ms, 3);
            add(worker, *scheduler, own_job, FixedRate{2s}, 1ms, 1);
            added = true;
        }
        worker.sleep(2s);
        return true;
    });
}

const Workload scheduler_workload{"scheduler", start_scheduler};

} // namespace
} // namespace latchkey::torture
