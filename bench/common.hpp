#pragma once

#include <fmt/format.h>

#include <unistd.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline std::string format_time(Seconds time) {
    const double micros = time.count() * 1e6;
    if (micros >= 1e6) {
        return fmt::format("{:.2f} s", time.count());
    }
    const bool in_millis = micros >= 1e3;
    const double value = in_millis ? micros / 1e3 : micros;
    const int decimals = (value < 100 ? 1 : 0) + (value < 10 ? 1 : 0);
    return fmt::format("{:.{}f} {}", value, decimals, in_millis ? "ms" : "us");
}

inline std::vector<std::string> split_words(std::string_view text) {
    std::istringstream stream{std::string{text}};
    return {std::istream_iterator<std::string>{stream}, {}};
}

inline double resident_bytes(pid_t process) {
    double all_pages = 0;
    double resident_pages = 0;
    std::ifstream{fmt::format("/proc/{}/statm", process)} >> all_pages >> resident_pages;
    return resident_pages * getpagesize();
}

/// Throws after a minute.
inline void await(std::string_view what, const std::function<bool()>& done) {
    for (const auto deadline = Clock::now() + std::chrono::minutes{1}; !done();) {
        if (Clock::now() > deadline) {
            throw std::runtime_error{fmt::format("stalled while waiting for {}", what)};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
}

} // namespace bench
