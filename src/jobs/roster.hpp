#pragma once

#include "engine/callbacks.hpp"
#include "engine/core.hpp"
#include "engine/herald.hpp"
#include "jobs/attempt.hpp"
#include "jobs/job.hpp"
#include "jobs/watch.hpp"

#include <latchkey/scheduler.hpp>

#include <memory>
#include <string>
#include <unordered_map>

namespace latchkey::jobs {

/// One scheduler's jobs and their attempts. It stands between the loop, which decides what runs,
/// and the threads that run it. Those keep it alive; `stop` must have been called before its end.
class Roster : public std::enable_shared_from_this<Roster> {
public:
    Roster(std::shared_ptr<engine::Core> core, SchedulerOptions options);

    // These take the loop's lock themselves.

    /// Throws `Misuse` unless jobs can be added.
    void check_open(const engine::Object& object);
    void add(const std::shared_ptr<const engine::Object>& object, std::shared_ptr<Job> job,
             const Sighting& sighting, Timetable timetable);
    bool remove(const std::string& name);
    void stop(Duration grace);

    [[nodiscard]] Duration default_grace() const { return grace_; }

    // These are for watches and attempts, under the lock.

    [[nodiscard]] Candidate candidate(const std::string& name) const;
    [[nodiscard]] redis::Span look_interval() const;
    void claim(Assignment assignment, redis::Fields proposal);
    void on_granted(const std::string& name, std::shared_ptr<engine::Hold> hold);
    /// The claim failed, with `error` if it was not just too late, or the function has returned.
    void on_over(const std::string& name, const std::exception_ptr& error);

    /// With or without the lock.
    void report(JobEvent event);

private:
    struct Member {
        std::shared_ptr<const engine::Object> object;
        std::shared_ptr<Job> job;
        std::shared_ptr<Watch> watch;
        std::uint64_t last_token = 0;
    };
    using Members = std::unordered_map<std::string, Member>;

    void dismiss(const std::string& name, Member& member);
    void execute(Attempt& attempt, Job& job, std::shared_ptr<engine::Hold> hold);
    void interrupt_all();

    std::shared_ptr<engine::Core> core_;
    engine::Engine& engine_;
    Duration grace_;
    engine::Callbacks workers_{engine::Callbacks::unlimited, "latchkey-job"};
    engine::Herald log_;
    Members members_;
    /// From the claim until the function has returned, which can be long after the lease.
    std::unordered_map<std::string, std::shared_ptr<Attempt>> attempts_;
    redis::Timer end_of_grace_;
    bool stopped_ = false;
};

} // namespace latchkey::jobs
