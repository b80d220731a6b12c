#include "commands.hpp"
#include "holding.hpp"
#include "output.hpp"
#include "progress.hpp"
#include "report/json.hpp"
#include "waiting.hpp"

#include <latchkey/text.hpp>
#include <latchkey/timestamp.hpp>

#include <unistd.h>

#include <array>
#include <climits>

namespace latchkey::cli::elect_command {
namespace {

constexpr Option value_option{
    .names = "value", .value = "V", .help = "What `leader` prints (default: the host name)"};
constexpr Option watch_option{.names = "watch", .help = "Go on, with a line for each change"};
constexpr Option json_option{.names = "json", .help = "Print the term, host and pid too, as JSON"};

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> host{};
    ::gethostname(host.data(), host.size() - 1);
    return host.data();
}

std::string json_line(const std::optional<Leader>& leader) {
    report::Json json;
    if (leader) {
        json = {{"value", leader->value},
                {"term", leader->term},
                {"host", leader->host},
                {"pid", leader->pid},
                {"since", to_rfc3339(std::chrono::floor<Timestamp::duration>(leader->since))}};
    }
    return report::json_line(json);
}

std::string text_line(const std::optional<Leader>& leader) {
    return (leader ? printable(leader->value) : "") + "\n";
}

int elect(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const std::string value = arguments.text(value_option).value_or(host_name());
    if (value.empty()) {
        throw std::invalid_argument{"--value must not be empty, as that stands for no leader"};
    }
    const Patience patience{arguments};
    Holding holding{arguments, "election " + quote(name)};
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        const Election election = client.election(name, holding.options());
        auto leadership = with_progress(arguments, client, holding.subject(), [&] {
            return election.try_campaign_for(patience.timeout(), value, signals.stop_token());
        });
        if (!leadership) {
            return patience.give_up(holding.subject() + " has another leader");
        }
        return holding.run_and_release(std::move(*leadership), signals);
    });
}

int leader(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const Patience patience{arguments};
    const std::string subject = "election " + quote(name);
    const bool waits = arguments.has(wait_option);
    if (waits && arguments.has(watch_option)) {
        throw std::invalid_argument{"-w and --watch contradict each other; give one of them"};
    }
    const auto line = arguments.has(json_option) ? json_line : text_line;
    return run_interruptibly(arguments, [&](const Client& client, Signals& signals) {
        const Election election = client.election(name);
        if (arguments.has(watch_option)) {
            election.watch([&](const auto& now) { print(line(now)); }, signals.stop_token());
            return status_for_signal(signals.fatal_signal());
        }
        const auto found = with_progress(arguments, client, "a leader of " + subject, [&] {
            return waits ? election.await_change_for(patience.timeout(), 0, signals.stop_token())
                         : election.leader();
        });
        if (!found) {
            return patience.give_up(subject + " has no leader");
        }
        print(line(found));
        return 0;
    });
}

} // namespace

Commands forms() {
    Option wait_for_one = wait_option;
    wait_for_one.help = "Wait this long for there to be one";
    return {
        {.name = "elect",
         .summary = "Run a command while being the elected leader",
         .operands = {"NAME"},
         .options = {value_option, nonblock_option, wait_option, conflict_option, quiet_option,
                     fair_option, lease_option, max_hold_option},
         .runs = Runs::command,
         .description =
             "Waits to be elected, runs the command, and resigns when that ends. If the lease\n"
             "is lost, the command is ended before anyone else leads, and the exit status is\n"
             "75. The command finds its term, a fencing token, in $LATCHKEY_TOKEN.",
         .examples = "latchkey elect primary --value \"$HOSTNAME:8080\" -- ./server\n"
                     "latchkey elect reaper --lease 5s -- ./reap.sh",
         .run = elect},
        {.name = "leader",
         .summary = "Print the value of an election's leader",
         .operands = {"NAME"},
         .options = {watch_option, json_option, wait_for_one, conflict_option, quiet_option},
         .description =
             "The exit status is 1 if there is no leader. With --watch, an empty line says so,\n"
             "or null with --json.",
         .examples = "curl \"http://$(latchkey leader primary -w 30s)/status\"\n"
                     "latchkey leader primary --watch --json",
         .run = leader}};
}

} // namespace latchkey::cli::elect_command
