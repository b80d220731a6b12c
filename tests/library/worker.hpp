#pragma once

#include "support/process.hpp"

#include <chrono>
#include <string>

namespace latchkey::test {

/// Another process with a client of its own, which does as it is told. See `worker_main.cpp`.
class Worker : public Process {
public:
    /// Every lease that it takes has the length `lease`. Its wall clock is off by `skew`.
    Worker(const std::string& url, std::chrono::milliseconds lease, std::chrono::hours skew = {});

    void tell(const std::string& order) const { write(order + "\n"); }
    std::string answer() { return read_line().value_or("no answer"); }
    std::string ask(const std::string& order);
};

} // namespace latchkey::test
