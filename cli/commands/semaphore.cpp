#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "holding.hpp"
#include "waiting.hpp"

#include <latchkey/text.hpp>

namespace latchkey::cli::semaphore_command {
namespace {

constexpr Option permits_option{.names = "permits",
                                .value = "N",
                                .help = "How many permits there are in all",
                                .required = true};
constexpr Option take_option{
    .names = "take", .value = "K", .help = "How many the command needs (default: 1)"};

int run(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const auto permits = arguments.number(permits_option).value_or(0);
    const auto take = arguments.number(take_option).value_or(1);
    const Patience patience{arguments};
    Holding holding{arguments, "semaphore " + quote(name)};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        auto lease = client.semaphore(name, permits, holding.options())
                         .try_acquire_for(patience.timeout(), take, signals.stop_token());
        return lease ? holding.run_and_release(std::move(*lease), signals)
                     : patience.give_up(holding.subject() + " is busy");
    });
}

int set(const Arguments& arguments) {
    const auto permits = parse_number(arguments.operand(1), "N");
    connect(arguments).semaphore(arguments.operand(0)).set_permits(permits);
    return exit_status::success;
}

int reset(const Arguments& arguments) {
    connect(arguments).semaphore(arguments.operand(0)).reset_permits();
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "semaphore run",
         .summary = "Run a command while holding permits",
         .operands = {"NAME"},
         .options = {permits_option, take_option, nonblock_option, wait_option, conflict_option,
                     quiet_option, fair_option, lease_option, max_hold_option},
         .runs = Runs::command,
         .description =
             "Everyone must give the same --permits. Permits are leases, so a crash returns\n"
             "them, and a command that loses them is ended, as under 'latchkey lock'.",
         .examples = "latchkey semaphore run encoders --permits 4 -- ./encode.sh in.mov\n"
                     "latchkey semaphore run memory-gb --permits 64 --take 16 -w 10m -- ./train.sh",
         .run = run},
        {.name = "semaphore set",
         .summary = "Override the number of permits",
         .operands = {"NAME", "N"},
         .description = "It lasts until 'latchkey semaphore reset'. Shrinking ends no command.",
         .examples = "latchkey semaphore set encoders 8\n"
                     "latchkey semaphore set encoders 0   # drain: let nobody else in",
         .run = set},
        {.name = "semaphore reset",
         .summary = "Remove the override",
         .operands = {"NAME"},
         .description = "The number given with --permits counts again.",
         .examples = "latchkey semaphore reset encoders",
         .run = reset},
    };
}

} // namespace latchkey::cli::semaphore_command
