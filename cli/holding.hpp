#pragma once

#include "arguments.hpp"
#include "process/supervise.hpp"

#include <latchkey/lease.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace latchkey::cli {

inline constexpr Option lease_option{
    .names = "lease", .value = "DUR", .help = "How long a crash goes unnoticed (default: 15s)"};
inline constexpr Option fair_option{.names = "fair", .help = "Wait in strict order of arrival"};
inline constexpr Option max_hold_option{
    .names = "max-hold", .value = "DUR", .help = "End the command by this time, and exit with 75"};

/// Runs the program on the command line under a lease, as the options above say, and gives the exit
/// status for how that went.
class Holding {
public:
    /// `subject` is what is held, for messages: `lock "deploy"`.
    Holding(const Arguments& arguments, std::string subject);

    [[nodiscard]] const HoldOptions& options() const noexcept { return options_; }
    [[nodiscard]] const std::string& subject() const noexcept { return subject_; }

    void set_variable(const std::string& name, std::string value);

    /// Leaves the lease held.
    [[nodiscard]] int run(const Lease& lease, Signals& signals);
    [[nodiscard]] int run_and_release(Lease lease, Signals& signals);

    /// For a command whose lease is kept by a `latchkey` further out.
    [[nodiscard]] int run_nested(std::uint64_t token, Signals& signals);
    /// For what has neither a lease nor a token.
    [[nodiscard]] int run_unleased(Signals& signals);

private:
    [[nodiscard]] Outcome start(const Lease* lease, std::optional<std::uint64_t> token,
                                Signals& signals);
    [[nodiscard]] int report(const Outcome& outcome) const;

    std::string subject_;
    Program program_;
    Duration max_hold_;
    HoldOptions options_;
};

} // namespace latchkey::cli
