#pragma once

#include "engine/entry.hpp"
#include "jobs/plan.hpp"
#include "jobs/timetable.hpp"
#include "jobs/wire.hpp"

#include <memory>
#include <string>

namespace latchkey::jobs {

class Roster;

/// Follows one job for one replica: it looks at the stored state, plans, and proposes or sleeps.
/// Needs the loop's lock.
class Watch final : public engine::Entry {
public:
    /// `sighting` is of a job that exists, and `timetable` is the stored one.
    Watch(engine::Engine& engine, Roster& roster, std::shared_ptr<const engine::Object> object,
          const Sighting& sighting, Timetable timetable);

    /// Reports it, and looks again later.
    void on_error(std::exception_ptr error) override;

    void close();

private:
    void refresh() override;
    void on_answer(const engine::Answer& answer) override;
    void on_hold_ended(bool /*intact*/, engine::Completion<bool> /*confirm*/) override {}

    void follow(Sighting sighting);
    void restore();
    /// False if there was nothing to propose; then `wake` is when there may be.
    bool propose(Timestamp& wake);
    void claim(const Plan& plan, Timestamp now);
    void sleep_until(Timestamp wake);
    void await_answer();
    void on_alarm();
    void report_trouble(const std::exception_ptr& error);

    /// Never ahead of the server's clock, as long as that does not step back.
    [[nodiscard]] Timestamp server_now() const;

    Roster& roster_;
    JobState state_;
    std::string schedule_;
    Timetable timetable_;
    /// The server's clock less ours.
    redis::Span clock_offset_;
    redis::Timer alarm_;
    bool awaiting_ = false;
    bool troubled_ = false;
};

} // namespace latchkey::jobs
