#include "arguments.hpp"

#include "server_options.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <ranges>
#include <stdexcept>

namespace latchkey::cli {
namespace {

/// What getopt_long returns for an operand, and for the first option's long forms.
constexpr int operand_code = 1;
constexpr int first_long_code = 256;

/// A command's options in the form that getopt_long takes.
class OptionTable {
public:
    explicit OptionTable(const Command& command) : options_{options_of(command)} {
        int code = first_long_code;
        for (const Option& option : options_) {
            const bool is_flag = option.value.empty();
            if (option.letter != 0) {
                letters_.append(1, option.letter).append(is_flag ? "" : ":");
            }
            for (const auto name : std::views::split(option.names, ' ')) {
                long_forms_.push_back(
                    {.name = names_.emplace_back(name.begin(), name.end()).c_str(),
                     .has_arg = is_flag ? no_argument : required_argument,
                     .flag = nullptr,
                     .val = code});
            }
            ++code;
        }
        long_forms_.emplace_back();
    }

    [[nodiscard]] int next(std::span<char*> words) const {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
        return ::getopt_long(static_cast<int>(words.size()), words.data(), letters_.c_str(),
                             long_forms_.data(), nullptr);
    }

    /// Null for the code of no option.
    [[nodiscard]] const Option* find(int code) const {
        if (code >= first_long_code) {
            return &options_.at(static_cast<std::size_t>(code - first_long_code));
        }
        const auto found = std::ranges::find(options_, code, &Option::letter);
        return code == 0 || found == options_.end() ? nullptr : &*found;
    }

private:
    std::vector<Option> options_;
    std::string letters_ = "-:"; // keep the order of words, and print no errors
    std::deque<std::string> names_;
    std::vector<::option> long_forms_;
};

template <class... Values>
[[noreturn]] void refuse(const Command& command, fmt::format_string<Values...> problem,
                         Values&&... values) {
    throw std::invalid_argument{fmt::format("{}; see 'latchkey {} --help'",
                                            fmt::format(problem, std::forward<Values>(values)...),
                                            command.name)};
}

/// `option` is null if `word` names none.
[[noreturn]] void refuse_option(const Command& command, const Option* option,
                                std::string_view word) {
    if (option != nullptr) {
        refuse(command, "--{} {}", option->name(),
               option->value.empty() ? "takes no value" : "needs a value");
    }
    if (word.find_first_not_of("0123456789", 1) == std::string_view::npos) {
        refuse(command, "{} is neither an option nor a count", quote(word));
    }
    const std::string letter{'-', static_cast<char>(optopt)};
    refuse(command, "unknown option {}", quote_unknown(word.starts_with("--") ? word : letter));
}

} // namespace

std::vector<Option> options_of(const Command& command) {
    std::vector<Option> options = command.options;
    options.append_range(server_options);
    options.push_back(help_option);
    return options;
}

std::string quote_unknown(std::string_view word) {
    return quote(word.starts_with('-') ? word.substr(0, word.find_first_of("= :")) : word);
}

std::int64_t parse_number(std::string_view text, std::string_view what) {
    // `wc -l` pads its count on some systems, and a file of counts may have CRLF line ends.
    constexpr std::string_view space = " \t\r\n";
    auto digits = text.substr(0, text.find_last_not_of(space) + 1);
    digits.remove_prefix(std::min(digits.find_first_not_of(space), digits.size()));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error == std::errc::result_out_of_range) {
        throw std::invalid_argument{fmt::format("{}: {} is out of range", what, quote(text))};
    }
    if (error != std::errc{} || end != digits.end()) {
        throw std::invalid_argument{fmt::format("{}: {} is not a whole number", what, quote(text))};
    }
    return number;
}

Arguments::Arguments(const Command& command, std::vector<std::string> words) {
    const std::size_t used = read_options(command, words);
    if (!has(help_option)) {
        read_rest(command, std::span{words}.subspan(used));
        check_complete(command);
    }
}

std::size_t Arguments::read_options(const Command& command, std::vector<std::string>& words) {
    std::string program_name;
    std::vector<char*> pointers{program_name.data()};
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    const OptionTable table{command};
    while (true) {
        const auto current = static_cast<std::size_t>(optind - 1);
        const int code = table.next(pointers);
        if (code < 0) {
            return static_cast<std::size_t>(optind - 1);
        }
        if (const Option* const option = table.find(code)) {
            values_[option->name()] = option->value.empty() ? "" : optarg;
        } else if (code != operand_code) {
            refuse_option(command, table.find(optopt), words.at(current));
        } else if (operands_.size() < command.operands.size()) {
            operands_.emplace_back(optarg);
        } else {
            refuse(command, "unexpected {}{}", quote(optarg),
                   command.runs == Runs::nothing ? "" : ": the command to run goes after --");
        }
    }
}

void Arguments::read_rest(const Command& command, std::span<const std::string> rest) {
    // An operand that starts with a dash comes after a `--`, and the program after another.
    const auto missing = std::min(command.operands.size() - operands_.size(), rest.size());
    const auto late = rest.first(missing);
    rest = rest.subspan(missing);
    const bool separated = late.empty() || (!rest.empty() && rest.front() == "--");
    const bool complete = rest.empty() && command.runs != Runs::command;
    if (separated || complete || command.runs == Runs::nothing) {
        operands_.append_range(late);
    }
    if (!rest.empty() && command.runs == Runs::nothing) {
        refuse(command, "unexpected {}", quote(rest.front()));
    }
    if (separated) {
        program_.assign(rest.begin() + (late.empty() ? 0 : 1), rest.end());
    }
}

void Arguments::check_complete(const Command& command) const {
    if (operands_.size() < command.operands.size() &&
        !command.operands.at(operands_.size()).starts_with('[')) {
        refuse(command, "{} is missing", command.operands.at(operands_.size()));
    }
    for (const Option& option : command.options) {
        if (option.required && !has(option) && !(option.unless && has(*option.unless))) {
            refuse(command, "--{} is missing", option.name());
        }
    }
    if (command.runs == Runs::command && program_.empty()) {
        refuse(command, "the command to run is missing: it goes after --");
    }
}

std::optional<std::string> Arguments::text(const Option& option) const {
    const auto found = values_.find(option.name());
    return found == values_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<std::int64_t> Arguments::number(const Option& option) const {
    const auto value = text(option);
    if (!value) {
        return std::nullopt;
    }
    return parse_number(*value, fmt::format("--{}", option.name()));
}

std::optional<Duration> Arguments::duration(const Option& option) const {
    const auto value = text(option);
    if (!value) {
        return std::nullopt;
    }
    try {
        return parse_duration(*value);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument{fmt::format("--{}: {}", option.name(), error.what())};
    }
}

} // namespace latchkey::cli
