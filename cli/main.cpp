#include "arguments.hpp"
#include "commands.hpp"
#include "completion/complete.hpp"
#include "exit_status.hpp"
#include "help.hpp"
#include "manual.hpp"
#include "output.hpp"
#include "process/inheritance.hpp"
#include "server_options.hpp"

#include <latchkey/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace latchkey::cli {
namespace {

using Words = std::vector<std::string>;

/// How many words the server option that starts at `word` takes up; 0 if it is none.
int server_option_length(std::string_view word) {
    for (const Option& option : server_options) {
        if (word.starts_with("--") && word.substr(2, word.find('=') - 2) == option.name()) {
            return option.value.empty() || word.contains('=') ? 1 : 2;
        }
    }
    return 0;
}

/// Takes the next word of a command's name out of `words`.
std::optional<std::string> take_name(Words& words) {
    for (auto word = words.begin(); word != words.end();) {
        const int length = server_option_length(*word);
        if (length == 0) {
            std::string name = std::move(*word);
            words.erase(word);
            return name;
        }
        std::ranges::advance(word, length, words.end());
    }
    return std::nullopt;
}

bool asks_for_help(const std::optional<std::string>& word) {
    return word == "--help" || word == "-h" || word == "help";
}

int show(std::string_view text) {
    print(text);
    return exit_status::success;
}

[[noreturn]] void refuse_name(const std::optional<std::string>& word, const std::string& group,
                              const Commands& known) {
    std::string choices;
    for (const Command& command : known) {
        const auto rest = command.name.substr(group.size());
        const auto choice = fmt::format(" {},", rest.substr(0, rest.find(' ')));
        choices += choices.ends_with(choice) ? "" : choice;
    }
    const auto problem =
        word ? "unknown command " + quote_unknown(*word) : std::string{"a command is missing"};
    throw std::invalid_argument{
        fmt::format("{}; use{} or see 'latchkey {}--help'", problem, choices, group)};
}

/// Finds the command that the first word names, or the first two, and runs it.
int dispatch(Words words) {
    if (!words.empty() && words.front() == "--complete") {
        return show(complete(all_commands(), std::span{words}.subspan(1)));
    }
    if (words.size() > 1 && words.front() == "help") {
        words.erase(words.begin());
        words.emplace_back("--help");
    }
    Commands candidates = all_commands();
    std::string group;
    while (true) {
        const auto word = take_name(words);
        if (asks_for_help(word)) {
            group = group.substr(0, group.find(' '));
            return show(group.empty() ? program_help(candidates) : group_help(group, candidates));
        }
        if (word == "--version" || word == "-V") {
            return show("latchkey " LATCHKEY_VERSION "\n");
        }
        if (word == "--manual") {
            return show(manual_page(all_commands()));
        }
        const std::string name = group + word.value_or("");
        if (const auto command = std::ranges::find(candidates, name, &Command::name);
            command != candidates.end()) {
            const Arguments arguments{*command, std::move(words)};
            return arguments.has(help_option) ? show(command_help(*command))
                                              : command->run(arguments);
        }
        const auto is_outside = [prefix = name + " "](const Command& command) {
            return !command.name.starts_with(prefix);
        };
        if (std::ranges::all_of(candidates, is_outside)) {
            refuse_name(word, group, candidates);
        }
        std::erase_if(candidates, is_outside);
        group = name + " ";
    }
}

int fail(const std::exception& error, int status) {
    complain(error.what());
    return status;
}

} // namespace
} // namespace latchkey::cli

int main(int argc, char** argv) {
    using namespace latchkey;
    using namespace latchkey::cli;
    try {
        inheritance();
        return dispatch({std::next(argv), std::next(argv, argc)});
    } catch (const std::invalid_argument& error) {
        complain(without_passwords(error.what(), Urls::any));
        return exit_status::usage;
    } catch (const Unavailable& error) {
        return fail(error, exit_status::unavailable);
    } catch (const LeaseLost& error) {
        return fail(error, exit_status::lease_lost);
    } catch (const Broken& error) {
        return fail(error, exit_status::broken);
    } catch (const Misconfigured& error) {
        return fail(error, exit_status::misconfigured);
    } catch (const std::exception& error) {
        return fail(error, exit_status::local_failure);
    }
}
