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
    // `try_acquire_for` would start over at each signal that is handled.
    std::ignore = stopped.try_acquire_until(std::chrono::steady_clock::now() +
                                            std::clamp(time, Duration{}, century).value());
}

} // namespace latchkey
