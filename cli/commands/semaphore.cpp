#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "holding.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "redisson.hpp"
#include "waiting.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace latchkey::cli::semaphore_command {
namespace {

constexpr Option permits_option{.names = "permits",
                                .value = "N",
                                .help = "How many permits there are in all",
                                .required = true,
                                .unless = &redisson_option};
constexpr Option take_option{
    .names = "take", .value = "K", .help = "How many the command needs (default: 1)"};

constexpr Option only_redisson_option{
    .names = redisson_option.names, .help = redisson_option.help, .required = true};

/// Gives Redisson's permits back, as they are no lease that would end by itself.
class Permits {
public:
    Permits(RedissonSemaphore semaphore, std::int64_t count)
        : semaphore_{std::move(semaphore)}, count_{count} {}
    Permits(const Permits&) = delete;
    Permits& operator=(const Permits&) = delete;

    ~Permits() {
        try {
            semaphore_.release(count_);
        } catch (const std::exception& error) {
            complain(std::string{error.what()} +
                     "; if its permits are missing, return them with 'latchkey semaphore add'");
        }
    }

private:
    RedissonSemaphore semaphore_;
    std::int64_t count_;
};

int run_with_redisson(const Arguments& arguments) {
    const auto permits = arguments.number(permits_option);
    const auto take = arguments.number(take_option).value_or(1);
    if (take < 1 || take > permits.value_or(limits::max_count)) {
        throw std::invalid_argument{"--take must be from 1 to the number of permits"};
    }
    const Patience patience{arguments};
    Holding holding{arguments, "semaphore " + quote(arguments.operand(0))};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        const RedissonSemaphore semaphore = client.redisson().semaphore(arguments.operand(0));
        if (permits) {
            semaphore.try_set_permits(*permits);
        }
        try {
            const bool taken = with_progress(arguments, client, holding.subject(), [&] {
                return semaphore.try_acquire_for(patience.timeout(), take, signals.stop_token());
            });
            if (!taken) {
                return patience.give_up(holding.subject() + " is busy");
            }
        } catch (const Stopped&) {
            // Permits that are on their way go back only if this process is there for the answer,
            // which comes before that of a later call.
            static_cast<void>(semaphore.available());
            throw;
        }
        const Permits taken{semaphore, take};
        return holding.run_unleased(signals);
    });
}

int run(const Arguments& arguments) {
    if (uses_redisson(arguments, {fair_option, lease_option})) {
        return run_with_redisson(arguments);
    }
    const std::string& name = arguments.operand(0);
    const auto permits = arguments.number(permits_option).value_or(0);
    const auto take = arguments.number(take_option).value_or(1);
    const Patience patience{arguments};
    Holding holding{arguments, "semaphore " + quote(name)};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        const Semaphore semaphore = client.semaphore(name, permits, holding.options());
        auto lease = with_progress(arguments, client, holding.subject(), [&] {
            return semaphore.try_acquire_for(patience.timeout(), take, signals.stop_token());
        });
        return lease ? holding.run_and_release(std::move(*lease), signals)
                     : patience.give_up(holding.subject() + " is busy");
    });
}

int set(const Arguments& arguments) {
    const auto permits = parse_number(arguments.operand(1), "N");
    const Client client = connect(arguments);
    if (!uses_redisson(arguments)) {
        client.semaphore(arguments.operand(0)).set_permits(permits);
        return exit_status::success;
    }
    const RedissonSemaphore semaphore = client.redisson().semaphore(arguments.operand(0));
    const auto free = semaphore.try_set_permits(permits) ? permits : semaphore.available();
    if (free != permits) {
        throw Misconfigured{fmt::format(
            "Redisson semaphore {} on {} exists, with {} free, and does not know how many are "
            "taken; change it with 'latchkey semaphore add', or reset it first",
            quote(semaphore.name()), client.address(), free)};
    }
    return exit_status::success;
}

int add(const Arguments& arguments) {
    const auto permits = parse_number(arguments.operand(1), "N");
    connect(arguments).redisson().semaphore(arguments.operand(0)).add_permits(permits);
    return exit_status::success;
}

int reset(const Arguments& arguments) {
    if (uses_redisson(arguments)) {
        connect(arguments).redisson().semaphore(arguments.operand(0)).remove();
    } else {
        connect(arguments).semaphore(arguments.operand(0)).reset_permits();
    }
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "semaphore run",
         .summary = "Run a command while holding permits",
         .operands = {"NAME"},
         .options = {permits_option, take_option, nonblock_option, wait_option, conflict_option,
                     quiet_option, fair_option, lease_option, max_hold_option, redisson_option},
         .runs = Runs::command,
         .description =
             "Everyone must give the same --permits. Permits are leases, so a crash returns\n"
             "them, and a command that loses them is ended, as under 'latchkey lock'.\n"
             "With --redisson they are a plain counter: a crash does not return them, and\n"
             "--permits, which may be left out, only creates a missing one.",
         .examples = "latchkey semaphore run encoders --permits 4 -- ./encode.sh in.mov\n"
                     "latchkey semaphore run memory-gb --permits 64 --take 16 -w 10m -- ./train.sh",
         .run = run},
        {.name = "semaphore set",
         .summary = "Override the number of permits",
         .operands = {"NAME", "N"},
         .options = {redisson_option},
         .description = "It lasts until 'latchkey semaphore reset'. Shrinking ends no command.\n"
                        "With --redisson it only creates a missing counter.",
         .examples = "latchkey semaphore set encoders 8\n"
                     "latchkey semaphore set encoders 0   # drain: let nobody else in",
         .run = set},
        {.name = "semaphore reset",
         .summary = "Remove the override",
         .operands = {"NAME"},
         .options = {redisson_option},
         .description = "The number given with --permits counts again. With --redisson it deletes\n"
                        "the counter.",
         .examples = "latchkey semaphore reset encoders",
         .run = reset},
        {.name = "semaphore add",
         .summary = "Add permits to Redisson's counter",
         .operands = {"NAME", "N"},
         .options = {only_redisson_option},
         .description = "It resizes the semaphore, or returns the permits of a holder that died.",
         .examples = "latchkey semaphore add encoders 2 --redisson\n"
                     "latchkey semaphore add --redisson -- encoders -2",
         .run = add},
    };
}

} // namespace latchkey::cli::semaphore_command
