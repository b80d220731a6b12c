#include "help.hpp"

#include "arguments.hpp"
#include "reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace latchkey::cli {
namespace {

std::string spelled(const Option& option) {
    return fmt::format("--{}{}{}", option.name(), option.value.empty() ? "" : " ", option.value);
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

std::string program_help(const Commands& commands) {
    std::string text = fmt::format(
        "{}.\n\nUsage: {}\n{}\n{}\n\nExamples:\n{}\nExit status:\n  {}\n", reference::purpose,
        fmt::join(reference::usages, "\n       "), command_list(commands), reference::inputs,
        indented(reference::examples), reference::usual_status);
    for (const reference::Term& status : reference::statuses) {
        text += fmt::format("  {:<10}{}\n", status.name, status.meaning);
    }
    return text;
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
