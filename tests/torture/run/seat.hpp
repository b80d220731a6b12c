#pragma once

#include "support/process.hpp"
#include "support/topology/front.hpp"
#include "torture/worker.hpp"

#include <optional>
#include <string>

namespace latchkey::torture {

/// A worker's place in a run: its own way to the servers, and the process that now fills it.
class Seat {
public:
    Seat(const test::Topology& topology, const std::string& query, WorkerOptions options,
         int number, const Journal& journal);

    /// Returns when the new process has started its workloads.
    void start();
    void kill();

    /// Asks it to end, which it must do cleanly.
    void dismiss();

    [[nodiscard]] const std::string& who() const { return options_.who; }
    [[nodiscard]] test::Process& process() { return process_.value(); }
    [[nodiscard]] test::Front& front() { return front_; }

private:
    void expect_status(int expected);

    test::Front front_;
    WorkerOptions options_;
    int number_;
    int starts_ = 0;
    const Journal* journal_;
    std::optional<test::Process> process_;
};

} // namespace latchkey::torture
