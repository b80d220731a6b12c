#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace latchkey::cli {

class Arguments;

struct Option {
    /// The short form, if it has one.
    char letter = 0;
    /// The long form, and then its aliases, with a space between them.
    std::string_view names;
    /// What the help calls its value. Empty for a flag.
    std::string_view value{};
    std::string_view help;
    bool required = false;
    /// Another option, with which it is not required after all.
    const Option* unless = nullptr;
    /// The values that a shell offers, with a space between them.
    std::string_view choices{};

    [[nodiscard]] constexpr std::string_view name() const {
        return names.substr(0, names.find(' '));
    }
};

/// Whether a command line ends in `-- PROGRAM...`.
enum class Runs : std::uint8_t { nothing, command, optional_action };

/// All there is to a command: the parser, help, manual page and completion work from this.
struct Command {
    /// One word, or a group and a verb: `latch wait`.
    std::string_view name{};
    std::string_view summary{};
    /// The last ones may be optional, and are then in brackets: `[PATTERN]`.
    std::vector<std::string_view> operands{};
    /// Besides `server_options` and `--help`, which every command has.
    std::vector<Option> options{};
    Runs runs = Runs::nothing;
    std::string_view description{};
    std::string_view examples{};
    /// Returns the exit status, or throws an error that `main` turns into one.
    int (*run)(const Arguments&) = nullptr;
};

using Commands = std::vector<Command>;

} // namespace latchkey::cli
