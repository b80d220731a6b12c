#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "report/json.hpp"
#include "report/options.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

namespace latchkey::cli::ls_command {
namespace {

int ls(const Arguments& arguments) {
    const Client client = connect(arguments);
    const std::string pattern = report::pattern_in(arguments);
    if (arguments.has(report::json_flag)) {
        report::JsonArray array;
        client.for_each(pattern,
                        [&](const ObjectInfo& object) { array.print(report::json_of(object)); });
        array.finish();
        return exit_status::success;
    }
    std::vector<report::Row> rows{{"NAME", "KIND", "WAITERS", "STATE"}};
    const auto add_row = [&](const ObjectInfo& object) {
        rows.push_back({report::shown(object.name), std::string{to_string(object.kind)},
                        std::to_string(object.waiter_count), report::summary(object)});
    };
    client.for_each(pattern, add_row, Detail::summary);
    print(report::table(rows));
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "ls",
         .summary = "List the objects on the server",
         .operands = {"[PATTERN]"},
         .options = {report::json_flag},
         .description =
             "A line for each object on any shard, by name. PATTERN may have *, ? and [a-z];\n"
             "quote it from the shell. A lock that nobody holds or wants is not stored, and so\n"
             "is not listed. With --json, each object has all that `show` tells.",
         .examples = "latchkey ls 'orders/*'\n"
                     "latchkey ls --json | jq -r '.[] | select(.waiters != []) | .name'",
         .run = ls}};
}

} // namespace latchkey::cli::ls_command
