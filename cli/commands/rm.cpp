#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "report/details.hpp"
#include "report/summary.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

namespace latchkey::cli::rm_command {
namespace {

constexpr Option missing_ok_option{.names = "if-exists",
                                   .help = "Succeed if there is no such object"};

std::string_view way_to_free(const ObjectInfo& object) {
    switch (object.kind) {
    case ObjectKind::latch:
    case ObjectKind::barrier:
        return "cancel it first";
    case ObjectKind::job:
        return "stop its schedulers first";
    case ObjectKind::phaser:
    case ObjectKind::once:
        return "stop those who use it first";
    default:
        return "stop those who use it, or see 'latchkey unlock --help'";
    }
}

int rm(const Arguments& arguments) {
    const std::string& name = arguments.operand(0);
    const Client client = connect(arguments);
    const Removal removal = client.remove(name);
    if (removal == Removal::missing && !arguments.has(missing_ok_option)) {
        throw report::no_such_object(name, client.address());
    }
    if (removal != Removal::in_use) {
        return exit_status::success;
    }
    const auto object = client.describe(name, Detail::summary);
    complain(object ? fmt::format("{} {} is in use ({}); {}", to_string(object->kind), quote(name),
                                  report::summary(*object), way_to_free(*object))
                    : quote(name) + " was in use");
    return exit_status::busy;
}

} // namespace

Commands forms() {
    return {
        {.name = "rm",
         .summary = "Remove an object that nobody uses",
         .operands = {"NAME"},
         .options = {missing_ok_option},
         .description =
             "Removes a latch, barrier, phaser, job, a once's record of success, or a\n"
             "semaphore's set number. If anyone holds it, waits for it or schedules it, nothing\n"
             "changes and the exit status is 1. If there is no such object, it is 78.",
         .examples = "latchkey rm import/2027-01-02\n"
                     "latchkey rm migrate/v42 --if-exists",
         .run = rm}};
}

} // namespace latchkey::cli::rm_command
