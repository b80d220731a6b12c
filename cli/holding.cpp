#include "holding.hpp"

#include "exit_status.hpp"
#include "output.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace latchkey::cli {
namespace {

/// A crashed holder should not block others for much longer than a living one may.
Duration default_lease_for(Duration max_hold) {
    return std::clamp<Duration>(max_hold, std::chrono::seconds{1}, default_lease);
}

} // namespace

Holding::Holding(const Arguments& arguments, std::string subject)
    : subject_{std::move(subject)}, program_{.arguments = arguments.program()},
      max_hold_{arguments.duration(max_hold_option).value_or(Duration::forever())},
      options_{.lease = arguments.duration(lease_option).value_or(default_lease_for(max_hold_)),
               .fair = arguments.has(fair_option)} {
    if (max_hold_ <= Duration{}) {
        throw std::invalid_argument{"--max-hold must be longer than zero"};
    }
}

void Holding::set_variable(const std::string& name, std::string value) {
    program_.environment[name] = std::move(value);
}

int Holding::run(const Lease& lease, Signals& signals) {
    return report(start(&lease, lease.token(), signals));
}

int Holding::run_and_release(Lease lease, Signals& signals) {
    Outcome outcome = start(&lease, lease.token(), signals);
    // After a loss the server may be out of reach, and its answer would change nothing.
    if (outcome.cutoff != Cutoff::lease_lost && !lease.release()) {
        outcome.cutoff = Cutoff::lease_lost;
    }
    return report(outcome);
}

int Holding::run_nested(std::uint64_t token, Signals& signals) {
    return report(start(nullptr, token, signals));
}

int Holding::run_unleased(Signals& signals) {
    return report(start(nullptr, std::nullopt, signals));
}

Outcome Holding::start(const Lease* lease, std::optional<std::uint64_t> token, Signals& signals) {
    set_variable("LATCHKEY_TOKEN", token ? std::to_string(*token) : "");
    return supervise(program_, {.lease = lease,
                                .lease_length = options_.lease,
                                .time_limit = max_hold_,
                                .signals = &signals});
}

int Holding::report(const Outcome& outcome) const {
    const std::string command = quote(program_.arguments.front());
    if (outcome.error == std::errc::no_such_file_or_directory) {
        const std::string& path = program_.arguments.front();
        const bool exists = path.contains('/') && ::access(path.c_str(), F_OK) == 0;
        complain(fmt::format(
            "cannot run {}: {}", command,
            exists ? "its interpreter was not found; check its #! line, and save it without CRLF"
                   : "not found"));
        return exit_status::not_found;
    }
    if (outcome.error) {
        complain(fmt::format("cannot run {}: {}", command, outcome.error.message()));
        return exit_status::not_runnable;
    }
    if (outcome.cutoff == Cutoff::time_limit) {
        complain(fmt::format("ended {}, as {} reached its --max-hold of {}", command, subject_,
                             to_string(max_hold_)));
        return exit_status::lease_lost;
    }
    if (outcome.cutoff == Cutoff::lease_lost) {
        complain(fmt::format("lost the lease on {}, so {} may not have finished; the lease was "
                             "taken away, or an outage or a pause outlasted --lease {}",
                             subject_, command, to_string(options_.lease)));
        return exit_status::lease_lost;
    }
    return outcome.status;
}

} // namespace latchkey::cli
