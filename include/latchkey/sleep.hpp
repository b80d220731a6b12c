#pragma once

#include <latchkey/duration.hpp>

#include <stop_token>

namespace latchkey {

/// Sleeps for `time`, or until `stop` is stopped if that comes first. Setting the wall clock does
/// not move its end, as it does that of `std::condition_variable::wait_for` in some builds of GCC.
void sleep_for(Duration time, const std::stop_token& stop);

} // namespace latchkey
