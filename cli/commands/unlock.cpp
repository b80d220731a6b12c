#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "redisson.hpp"
#include "report/summary.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

namespace latchkey::cli::unlock_command {
namespace {

constexpr Option force_option{.letter = 'f',
                              .names = "force",
                              .help = "Take it from its holders, who may be at work",
                              .required = true};

int unlock(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const Client client = connect(arguments);
    std::string outcome = "has no holder";
    if (uses_redisson(arguments)) {
        outcome = client.redisson().lock(name).force_unlock() ? "is free now" : outcome;
    } else if (const auto before = client.describe(name, Detail::summary); !before) {
        outcome += ": nothing of that name is stored (Redisson's locks need --redisson)";
    } else if (client.force_unlock(name)) {
        outcome = fmt::format("was forced ({}); it is free once each holder has let go or expired",
                              report::summary(*before));
    }
    complain(fmt::format("{} {}", quote(name), outcome));
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "unlock",
         .summary = "Take a lock away from its holders",
         .operands = {"NAME"},
         .options = {force_option, redisson_option},
         .description =
             "Tells each holder of a lock, semaphore or election that its lease is lost. The\n"
             "next waiter is admitted once the holder has acknowledged that or has expired, so\n"
             "two never hold at once. Only a Redisson lock is freed without that wait.",
         .examples = "latchkey unlock orders/42 --force",
         .run = unlock}};
}

} // namespace latchkey::cli::unlock_command
