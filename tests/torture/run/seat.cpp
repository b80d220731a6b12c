#include "torture/run/seat.hpp"

#include <fmt/format.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace latchkey::torture {

Seat::Seat(const test::Topology& topology, const std::string& query, WorkerOptions options,
           int number, const Journal& journal)
    : front_{topology}, options_{std::move(options)}, number_{number}, journal_{&journal} {
    options_.url = front_.url(query);
    start();
}

void Seat::start() {
    options_.who = fmt::format("{}.{}", number_, ++starts_);
    process_.emplace(worker_command(options_), test::ProcessOptions{.capture_errors = false});
    if (process().read_line() != "ready") {
        throw std::runtime_error{fmt::format("worker {} did not start", who())};
    }
    journal_->record("started", who(), {{"pid", process().pid()}});
}

void Seat::kill() {
    journal_->record("killed", who());
    process().signal(SIGKILL);
    expect_status(128 + SIGKILL);
}

void Seat::dismiss() {
    process().close_input();
    expect_status(0);
}

void Seat::expect_status(int expected) {
    if (const auto status = process().wait(1min); status != expected) {
        journal_->record("error", who(), {},
                         status ? fmt::format("it ended with status {}", *status)
                                : "it did not end when asked to");
    }
}

} // namespace latchkey::torture
