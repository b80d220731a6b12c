#pragma once

#include "support/process.hpp"

#include <chrono>
#include <string>
#include <vector>

namespace latchkey::test {

/// A library that changes what the host does for a worker.
struct Preload {
    const char* path;
    std::chrono::hours skew{};
};

inline constexpr Preload stepping_clock{.path = STEPPING_CLOCK_LIBRARY,
                                        .skew = std::chrono::hours{1}};
inline constexpr Preload slow_resolver{.path = SLOW_RESOLVER_LIBRARY};

/// Another process with a client of its own, which does as it is told. See `worker_main.cpp`.
class Worker : public Process {
public:
    /// Every lease that it takes has the length `lease`. Its wall clock is off by `skew`.
    Worker(const std::string& url, std::chrono::milliseconds lease, std::chrono::hours skew = {});
    Worker(const std::string& url, std::chrono::milliseconds lease, Preload preload);

    void tell(const std::string& order) const { write(order + "\n"); }
    std::string answer() { return read_line().value_or("no answer"); }
    std::string ask(const std::string& order);

private:
    Worker(const std::string& url, std::chrono::milliseconds lease,
           std::vector<std::string> environment, std::chrono::hours skew);
};

} // namespace latchkey::test
