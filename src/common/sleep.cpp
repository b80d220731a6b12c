#include <latchkey/sleep.hpp>

#include <algorithm>
#include <semaphore>
#include <tuple>

namespace latchkey {

void sleep_for(Duration time, const std::stop_token& stop) {
    // A longer wait would overflow the clock's time point.
    constexpr Duration century = std::chrono::years{100};
    std::binary_semaphore stopped{0};
    const std::stop_callback wake{stop, [&stopped] { stopped.release(); }};
    std::ignore = stopped.try_acquire_for(std::clamp(time, Duration{}, century).value());
}

} // namespace latchkey
