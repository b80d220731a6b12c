#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "holding.hpp"
#include "progress.hpp"
#include "waiting.hpp"

#include <latchkey/text.hpp>

namespace latchkey::cli::once_command {
namespace {

constexpr Option keep_option{
    .names = "keep", .value = "DUR", .help = "Forget the success after this (default: never)"};

struct CommandFailed {
    int status;
};

int once(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const Patience patience{arguments};
    Holding holding{arguments, "once " + quote(name)};
    const OnceOptions options{.lease = holding.options().lease,
                              .keep = arguments.duration(keep_option)};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        Progress progress{arguments, client, holding.subject()};
        const auto run = [&](const Lease& lease) {
            progress.end();
            if (const int status = holding.run(lease, signals); status != exit_status::success) {
                throw CommandFailed{status};
            }
        };
        try {
            const OnceResult result =
                client.call_once_for(name, patience.timeout(), run, options, signals.stop_token());
            progress.end();
            return result == OnceResult::busy
                       ? patience.give_up(holding.subject() + " is running elsewhere")
                       : exit_status::success;
        } catch (const CommandFailed& failure) {
            return failure.status;
        }
    });
}

int forget(const Arguments& arguments) {
    connect(arguments).forget_once(arguments.operand(0));
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "once",
         .summary = "Run a command on one host, until it has succeeded once",
         .operands = {"NAME"},
         .options = {nonblock_option, wait_option, conflict_option, quiet_option, lease_option,
                     keep_option, max_hold_option},
         .runs = Runs::command,
         .description =
             "One caller runs the command, and the others wait. When it exits with 0, so do\n"
             "they, and all who come later. If it fails or dies, a waiter takes its turn.\n"
             "The command finds a fencing token in $LATCHKEY_TOKEN.",
         .examples = "latchkey once migrate/v42 -- ./migrate.sh && exec ./server\n"
                     "latchkey once \"report/$(date +%F)\" --keep 2d -- ./report.sh",
         .run = once},
        {.name = "forget",
         .summary = "Let `latchkey once` run again",
         .operands = {"NAME"},
         .description = "Removes the record of a success. It is not an error if there is none.",
         .examples = "latchkey forget migrate/v42",
         .run = forget},
    };
}

} // namespace latchkey::cli::once_command
