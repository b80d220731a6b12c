#pragma once

#include "command.hpp"

#include <latchkey/duration.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::cli {

inline constexpr Option help_option{.letter = 'h', .names = "help", .help = "Show this help"};

/// The command's own options, and those that every command has.
[[nodiscard]] std::vector<Option> options_of(const Command& command);

/// Quotes a word that was not understood. An option's value is left out, as it may be a secret.
[[nodiscard]] std::string quote_unknown(std::string_view word);

/// Reads a whole number. `what` names it in the error.
[[nodiscard]] std::int64_t parse_number(std::string_view text, std::string_view what);

/// What was typed for one command. Bad usage throws `std::invalid_argument`, here or when a value
/// is read, so a command reads all of them before it changes anything.
class Arguments {
public:
    /// `words` are the command line without the program's and the command's names.
    Arguments(const Command& command, std::vector<std::string> words);

    [[nodiscard]] const std::string& operand(std::size_t index) const {
        return operands_.at(index);
    }
    [[nodiscard]] std::size_t operand_count() const noexcept { return operands_.size(); }
    [[nodiscard]] const std::vector<std::string>& program() const noexcept { return program_; }

    [[nodiscard]] bool has(const Option& option) const { return values_.contains(option.name()); }
    [[nodiscard]] std::optional<std::string> text(const Option& option) const;
    [[nodiscard]] std::optional<std::int64_t> number(const Option& option) const;
    [[nodiscard]] std::optional<Duration> duration(const Option& option) const;

private:
    /// Returns how many words came up to and with the first `--`.
    std::size_t read_options(const Command& command, std::vector<std::string>& words);
    void read_rest(const Command& command, std::span<const std::string> rest);
    void check_complete(const Command& command) const;

    std::map<std::string_view, std::string> values_;
    std::vector<std::string> operands_;
    std::vector<std::string> program_;
};

} // namespace latchkey::cli
