#include "library/worker.hpp"

#include <gtest/gtest.h>

namespace latchkey::test {
namespace {

std::vector<std::string> skewed_wall_clock(std::chrono::hours skew) {
    if (skew.count() == 0) {
        return {};
    }
    const std::string sign = skew.count() > 0 ? "+" : "";
    return {"LD_PRELOAD=" FAKETIME_LIBRARY, "FAKETIME=" + sign + std::to_string(skew.count()) + "h",
            "FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0"};
}

} // namespace

Worker::Worker(const std::string& url, std::chrono::milliseconds lease, std::chrono::hours skew)
    : Worker{url, lease, skewed_wall_clock(skew), skew} {}

Worker::Worker(const std::string& url, std::chrono::milliseconds lease, Preload preload)
    : Worker{url, lease, {std::string{"LD_PRELOAD="} + preload.path}, preload.skew} {}

Worker::Worker(const std::string& url, std::chrono::milliseconds lease,
               std::vector<std::string> environment, std::chrono::hours skew)
    : Process{{WORKER_PROGRAM, url, std::to_string(lease.count()) + "ms"},
              {.environment = std::move(environment), .capture_errors = false}} {
    const std::chrono::seconds its_time{std::stoll(ask("time"))};
    const auto offset = its_time - std::chrono::system_clock::now().time_since_epoch();
    EXPECT_EQ(std::chrono::round<std::chrono::hours>(offset).count(), skew.count());
}

std::string Worker::ask(const std::string& order) {
    tell(order);
    return answer();
}

} // namespace latchkey::test
