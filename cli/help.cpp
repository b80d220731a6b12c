#include "help.hpp"

#include "arguments.hpp"

#include <fmt/core.h>

namespace latchkey::cli {
namespace {

constexpr std::string_view introduction =
    R"(Locks, semaphores, latches, barriers and elections for programs on many
machines, over Redis or Valkey.

Usage: latchkey COMMAND [OPTIONS]
       latchkey COMMAND --help
       latchkey --version
)";

constexpr std::string_view reference = R"(
The server is --url or $LATCHKEY_URL: redis://[[user:]password@]host[:port][/db]
(rediss:// for TLS), redis+sentinel://host:port,host:port/service or
unix:///path. Durations are like 500ms, 10s, 1m30s or 2h; a bare number is
seconds.

Examples:
  export LATCHKEY_URL=redis://127.0.0.1:6379
  latchkey lock deploy -w 30s -- ./deploy.sh
  latchkey semaphore run encoders --permits 4 -- ffmpeg -i in.mov out.mp4
  latchkey latch wait import --count 3
  latchkey barrier wait step --parties 3

Exit status:
  the command's own, or 128 + signal, if it ran
  1         busy or timed out, and it did not run; -E sets another
  64        bad usage or input
  69        server unreachable
  70        a failure on this machine, such as a full disk
  75        lease lost while the command ran
  76        barrier or latch broken
  78        server refused us or is unsafe, or the object is missing or differs
  126, 127  command not runnable, not found
)";

std::string spelled(const Option& option) {
    return fmt::format("--{}{}{}", option.name(), option.value.empty() ? "" : " ", option.value);
}

std::string usage(const Command& command) {
    std::string line = fmt::format("latchkey {}", command.name);
    for (const std::string_view operand : command.operands) {
        line += fmt::format(" {}", operand);
    }
    for (const Option& option : command.options) {
        line += option.required ? " " + spelled(option) : "";
    }
    line += " [OPTIONS]";
    if (command.runs != Runs::nothing) {
        line += command.runs == Runs::command ? " -- CMD..." : " [-- ACTION...]";
    }
    return line;
}

std::string command_list(const Commands& commands) {
    std::string text = "\nCommands:\n";
    for (const Command& command : commands) {
        text += fmt::format("  {:<17}{}\n", command.name, command.summary);
    }
    return text;
}

std::string option_list(const Command& command) {
    std::string text = "\nOptions:\n";
    for (const Option& option : options_of(command)) {
        const auto letter = option.letter == 0 ? "" : fmt::format("-{},", option.letter);
        text += fmt::format("  {:<4}{:<24}{}\n", letter, spelled(option), option.help);
    }
    return text;
}

std::string indented(std::string_view lines) {
    std::string text = "  ";
    for (const char character : lines) {
        text += character;
        text += character == '\n' ? "  " : "";
    }
    return text + "\n";
}

} // namespace

std::string program_help(const Commands& commands) {
    return fmt::format("{}{}{}", introduction, command_list(commands), reference);
}

std::string group_help(std::string_view group, const Commands& verbs) {
    std::string usages;
    std::string examples;
    for (const Command& verb : verbs) {
        usages += indented(usage(verb));
        examples += indented(verb.examples);
    }
    return fmt::format("Usage:\n{}  latchkey {} VERB --help\n{}\nExamples:\n{}", usages, group,
                       command_list(verbs), examples);
}

std::string command_help(const Command& command) {
    return fmt::format("Usage: {}\n\n{}.\n\n{}\n{}\nExamples:\n{}", usage(command), command.summary,
                       command.description, option_list(command), indented(command.examples));
}

} // namespace latchkey::cli
