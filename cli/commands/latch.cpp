#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "progress.hpp"
#include "redisson.hpp"
#include "waiting.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fmt/format.h>

namespace latchkey::cli::latch_command {
namespace {

constexpr Option count_option{
    .names = "count", .value = "N", .help = "Create the latch with this count if it is missing"};
constexpr Option id_option{
    .names = "id", .value = "ID", .help = "Count this id once, however often it is given"};
constexpr Option keep_option{
    .names = "keep", .value = "DUR", .help = "How long it stays open or cancelled (default: 1h)"};
constexpr Option ttl_option{
    .names = "ttl", .value = "DUR", .help = "Expire if unfinished by then (default: never)"};

Latch named_latch(const Client& client, const Arguments& arguments) {
    const auto count = arguments.number(count_option);
    return count ? client.latch(arguments.operand(0), *count) : client.latch(arguments.operand(0));
}

// Redisson does not store what a latch was set to, so only a higher count shows another number.
void set_with_redisson(const Client& client, const std::string& name, std::int64_t count) {
    const RedissonLatch latch = client.redisson().latch(name);
    const auto left = latch.try_set_count(count) ? count : latch.count();
    if (left > count) {
        throw Misconfigured{fmt::format("Redisson latch {} on {} still has {} to count, so it "
                                        "cannot be set to {}; use another name",
                                        quote(name), client.address(), left, count)};
    }
}

int set(const Arguments& arguments) {
    const auto count = parse_number(arguments.operand(1), "N");
    if (uses_redisson(arguments, {keep_option, ttl_option})) {
        set_with_redisson(connect(arguments), arguments.operand(0), count);
        return exit_status::success;
    }
    const LatchOptions options{.keep =
                                   arguments.duration(keep_option).value_or(LatchOptions{}.keep),
                               .ttl = arguments.duration(ttl_option)};
    const Client client = connect(arguments);
    const Latch latch = client.latch(arguments.operand(0), options);
    while (!latch.try_set_count(count)) {
        const auto armed = latch.armed_count(); // empty if it has expired in between
        if (armed == count) {
            break;
        }
        if (armed) {
            throw Misconfigured{fmt::format(
                "latch {} on {} is still counting down from {}, so it cannot be set to {}; "
                "cancel it first, or use another name",
                quote(latch.name()), client.address(), *armed, count)};
        }
    }
    return exit_status::success;
}

int down(const Arguments& arguments) {
    if (uses_redisson(arguments, {count_option, id_option})) {
        connect(arguments).redisson().latch(arguments.operand(0)).count_down();
        return exit_status::success;
    }
    const Latch latch = named_latch(connect(arguments), arguments);
    if (const auto id = arguments.text(id_option)) {
        latch.count_down_once(*id);
    } else {
        latch.count_down();
    }
    return exit_status::success;
}

int wait(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const bool redisson = uses_redisson(arguments, {count_option});
    const Patience patience{arguments};
    return run_interruptibly(arguments, [&](const Client& client, const Signals& signals) {
        const auto opens = [&](const auto& latch) {
            const Progress progress{arguments, client, "latch " + quote(name)};
            return latch.wait_for(patience.timeout(), signals.stop_token());
        };
        const bool open =
            redisson ? opens(client.redisson().latch(name)) : opens(named_latch(client, arguments));
        return open ? exit_status::success
                    : patience.give_up(fmt::format("latch {} is not open", quote(name)));
    });
}

int cancel(const Arguments& arguments) {
    connect(arguments).latch(arguments.operand(0)).cancel();
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "latch set",
         .summary = "Arm a latch to open after N count-downs",
         .operands = {"NAME", "N"},
         .options = {keep_option, ttl_option, redisson_option},
         .description =
             "While the latch is counting, the same N changes nothing and another N exits\n"
             "with 78. An open or cancelled latch is armed again.",
         .examples = "latchkey latch set import/2027-01-02 3",
         .run = set},
        {.name = "latch down",
         .summary = "Count a latch down by one",
         .operands = {"NAME"},
         .options = {count_option, id_option, redisson_option},
         .description = "Without --count, a missing latch is an error (78).",
         .examples = "./import.sh 2 && latchkey latch down import/2027-01-02 --id shard-2",
         .run = down},
        {.name = "latch wait",
         .summary = "Wait until a latch is open",
         .operands = {"NAME"},
         .options = {count_option, nonblock_option, wait_option, conflict_option, quiet_option,
                     redisson_option},
         .description =
             "A missing latch is waited for. One that is cancelled or expires exits with 76.\n"
             "With --redisson a missing latch is open, so set it first.",
         .examples = "latchkey latch wait import/2027-01-02 -w 1h && ./report.sh",
         .run = wait},
        {.name = "latch cancel",
         .summary = "Fail those who wait for a latch",
         .operands = {"NAME"},
         .description = "Waiters, present and later, exit with 76. An open latch stays open.",
         .examples = "./import.sh 2 || latchkey latch cancel import/2027-01-02",
         .run = cancel},
    };
}

} // namespace latchkey::cli::latch_command
