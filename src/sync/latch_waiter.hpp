#pragma once

#include "sync/attendance.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

namespace latchkey::sync {

/// A wait at a latch. The first of a client's waiters to hear that a round has passed tells the
/// others whom the server has counted in that same round, so one message wakes them all.
class LatchWaiter final : public Attendance {
public:
    LatchWaiter(engine::Engine& engine, Agenda agenda, Duration timeout,
                engine::Completion<Verdict> done);

private:
    /// A latch's key, and the number that is unique to one arming of it.
    using Round = std::pair<std::string_view, std::int64_t>;
    using Seats = std::multimap<Round, LatchWaiter*>;

    void on_answer(const engine::Answer& answer) override;

    void take_seat(std::int64_t round);
    void give_up_seat();
    void tell_others(std::int64_t round);

    Seats& seats_;
    std::optional<Seats::iterator> seat_;
};

} // namespace latchkey::sync
