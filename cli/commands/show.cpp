#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "redisson.hpp"
#include "report/details.hpp"
#include "report/json.hpp"
#include "report/options.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

#include <latchkey/text.hpp>

namespace latchkey::cli::show_command {
namespace {

// Redisson stores no waiters, and of a Java holder only its id.
std::string redisson_lock(const Client& client, const std::string& name, bool as_json) {
    const std::vector<Holder> holders = client.redisson().lock(name).holders();
    const std::string state = holders.empty() ? "idle" : "held";
    report::Json json{{"name", name},
                      {"kind", "redisson_lock"},
                      {"state", state},
                      {"holders", report::Json::array()}};
    std::vector<report::Row> rows{
        {"Name", report::shown(name)}, {"Kind", "redisson_lock"}, {"State", state}};
    for (const Holder& holder : holders) {
        report::Json& facts = json["holders"].emplace_back(report::Json{{"host", holder.host}});
        rows.push_back({"Holder", printable(holder.host)});
        if (holder.token != 0) {
            const auto since = to_rfc3339(std::chrono::floor<Timestamp::duration>(holder.since));
            facts.update({{"pid", holder.pid},
                          {"label", holder.label},
                          {"since", since},
                          {"token", holder.token}});
            rows.insert(rows.end(), {{"Pid", std::to_string(holder.pid)},
                                     {"Label", printable(holder.label)},
                                     {"Since", since},
                                     {"Token", std::to_string(holder.token)}});
        }
    }
    return as_json ? report::json_line(json) : report::table(rows);
}

int show_object(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const bool json = arguments.has(report::json_flag);
    const Client client = connect(arguments);
    if (uses_redisson(arguments)) {
        print(redisson_lock(client, name, json));
    } else if (const auto object = client.describe(name)) {
        print(json ? report::json_line(report::json_of(*object)) : report::details(*object));
    } else {
        throw report::no_such_object(name, client.address());
    }
    return exit_status::success;
}

} // namespace

Commands forms() {
    Option redisson_lock_option = redisson_option;
    redisson_lock_option.help = "Show the lock of this name in Java's Redisson";
    return {
        {.name = "show",
         .summary = "Show who holds an object, and who waits for it",
         .operands = {"NAME"},
         .options = {report::json_flag, redisson_lock_option},
         .description =
             "Prints its holders, its waiters in order, who has arrived at a barrier, which\n"
             "ids have counted a latch down, or a job's last and next run. It changes nothing.\n"
             "The exit status is 78 if there is no such object.",
         .examples = "latchkey show orders/42\n"
                     "latchkey show import --json | jq -r '.ids[]'",
         .run = show_object}};
}

} // namespace latchkey::cli::show_command
