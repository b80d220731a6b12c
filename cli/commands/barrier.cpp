#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "holding.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "waiting.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace latchkey::cli::barrier_command {
namespace {

constexpr Option parties_option{
    .names = "parties", .value = "N", .help = "Create the barrier for N parties if it is missing"};
constexpr Option on_leave_option{.names = "on-leave",
                                 .value = "RULE",
                                 .help = "On a timeout or death: break, withdraw or keep",
                                 .choices = "break withdraw keep"};
constexpr Option id_option{
    .names = "id", .value = "ID", .help = "Replace an earlier arrival with this id"};
constexpr Option generation_option{
    .names = "generation", .value = "G", .help = "Arrive in G; return at once if it has passed"};
constexpr Option json_option{.names = "json", .help = "Print the result as JSON"};
constexpr Option ttl_option{
    .names = "ttl", .value = "DUR", .help = "Expire after this long unused (default: 1h)"};
constexpr Option once_option{.names = "once", .help = "Refuse arrivals after the first N"};

/// Thrown out of the action to break the generation.
class ActionFailed : public std::runtime_error {
public:
    explicit ActionFailed(int status)
        : std::runtime_error{fmt::format("exit status {}", status)}, status_{status} {}

    [[nodiscard]] int status() const noexcept { return status_; }

private:
    int status_;
};

std::optional<OnLeave> read_on_leave(const Arguments& arguments) {
    const auto rule = arguments.text(on_leave_option);
    if (!rule) {
        return std::nullopt;
    }
    if (rule == "break") {
        return OnLeave::break_all;
    }
    if (rule == "withdraw") {
        return OnLeave::withdraw;
    }
    if (rule == "keep") {
        return OnLeave::keep;
    }
    throw std::invalid_argument{
        fmt::format("--on-leave takes break, withdraw or keep, not {}", quote(*rule))};
}

Party read_party(const Arguments& arguments) {
    const auto id = arguments.text(id_option);
    // To the library that means no id, and a restarted party would count twice.
    if (id && id->empty()) {
        throw std::invalid_argument{"--id must not be empty"};
    }
    return {.id = id.value_or(""), .generation = arguments.number(generation_option)};
}

void print_arrival(const Arrival& arrival, bool as_json) {
    print(as_json ? fmt::format("{{\"generation\":{},\"index\":{}}}\n", arrival.generation,
                                arrival.index)
                  : fmt::format("{} {}\n", arrival.generation, arrival.index));
}

int wait(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const auto parties = arguments.number(parties_option);
    const Party party = read_party(arguments);
    const Patience patience{arguments};
    Holding holding{arguments, "barrier " + quote(name)};
    BarrierOptions options{.on_leave = read_on_leave(arguments), .lease = holding.options().lease};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        Progress progress{arguments, client, holding.subject()};
        if (!arguments.program().empty()) {
            options.action = [&](const Lease& lease) {
                progress.end();
                if (const int status = holding.run(lease, signals); status != 0) {
                    throw ActionFailed{status};
                }
            };
        }
        const Barrier barrier =
            parties ? client.barrier(name, *parties, options) : client.barrier(name, options);
        try {
            const auto arrival =
                barrier.arrive_and_wait_for(patience.timeout(), party, signals.stop_token());
            progress.end();
            if (!arrival) {
                return patience.give_up(holding.subject() + " is not full");
            }
            print_arrival(*arrival, arguments.has(json_option));
            return exit_status::success;
        } catch (const ActionFailed& failure) {
            complain(fmt::format("{} is broken, as its action failed with {}", holding.subject(),
                                 failure.what()));
            return failure.status();
        }
    });
}

int set(const Arguments& arguments) {
    const auto parties = parse_number(arguments.operand(1), "N");
    const BarrierOptions options{.once = arguments.has(once_option),
                                 .ttl =
                                     arguments.duration(ttl_option).value_or(BarrierOptions{}.ttl),
                                 .on_leave = read_on_leave(arguments)};
    connect(arguments).barrier(arguments.operand(0), parties, options).create();
    return exit_status::success;
}

int cancel(const Arguments& arguments) {
    connect(arguments).barrier(arguments.operand(0)).cancel();
    return exit_status::success;
}

int reset(const Arguments& arguments) {
    connect(arguments).barrier(arguments.operand(0)).reset();
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "barrier wait",
         .summary = "Wait until all parties have arrived",
         .operands = {"NAME"},
         .options = {parties_option, wait_option, conflict_option, quiet_option, lease_option,
                     on_leave_option, id_option, generation_option, json_option},
         .runs = Runs::optional_action,
         .description =
             "Prints GENERATION INDEX. Generations count from 0. The last to arrive has index\n"
             "0, and runs ACTION before anyone is released. If that fails, or by default if a\n"
             "party times out or dies, the barrier is broken and the others exit with 76.",
         .examples = "latchkey barrier wait step --parties 3 -w 5m\n"
                     "latchkey barrier wait step --parties 3 -- ./merge-results.sh\n"
                     "latchkey barrier wait step --parties 3 --id \"$HOSTNAME\" --generation 4",
         .run = wait},
        {.name = "barrier set",
         .summary = "Create a barrier for N parties",
         .operands = {"NAME", "N"},
         .options = {ttl_option, on_leave_option, once_option},
         .description = "A broken barrier starts again from generation 0. A working one is left\n"
                        "as it is.",
         .examples = "latchkey barrier set step 3 --ttl 10m",
         .run = set},
        {.name = "barrier cancel",
         .summary = "Break a barrier",
         .operands = {"NAME"},
         .description = "Parties, present and later, exit with 76 until it is reset or set again.",
         .examples = "latchkey barrier cancel step",
         .run = cancel},
        {.name = "barrier reset",
         .summary = "Open a barrier's next generation",
         .operands = {"NAME"},
         .description = "Parties that are waiting exit with 76. A broken barrier works again.",
         .examples = "latchkey barrier reset step",
         .run = reset},
    };
}

} // namespace latchkey::cli::barrier_command
