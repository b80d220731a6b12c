#pragma once

#include <latchkey/cron.hpp>
#include <latchkey/duration.hpp>

#include <variant>
#include <vector>

namespace latchkey {

/// A tick when the job is first added, and then one every `period`, however long a run takes.
struct FixedRate {
    Duration period;
};

/// A tick when the job is first added, and then one `delay` after each run ends, on any replica.
struct FixedDelay {
    Duration delay;
};

/// When a job runs. A moment that several cron expressions name is one tick. A period or delay is
/// from 10 ms to 10 years, and counts in whole milliseconds.
using Schedule = std::variant<Cron, std::vector<Cron>, FixedRate, FixedDelay>;

} // namespace latchkey
