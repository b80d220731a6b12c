#include "completion/complete.hpp"

#include "arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace latchkey::cli {
namespace {

/// The words that would fit, and what each means.
class Offer {
public:
    explicit Offer(std::string_view typed) : typed_{typed} {}

    /// A word that is added again, as a group is for each verb, gets the meanings in a list.
    void add(const std::string& word, std::string_view meaning = {}) {
        if (word.starts_with(typed_)) {
            std::string& meanings = words_[word];
            meanings.append(meanings.empty() ? "" : ", ").append(meaning);
        }
    }

    [[nodiscard]] std::string text() const {
        std::string lines = "words\n";
        for (const auto& [word, meaning] : words_) {
            lines += fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning);
        }
        return lines;
    }

private:
    std::string_view typed_;
    std::map<std::string, std::string> words_;
};

bool is_a_path(std::string_view placeholder) {
    return placeholder == "FILE" || placeholder == "CRONTAB";
}

bool has_name(const Option& option, std::string_view name) {
    return std::ranges::any_of(std::views::split(option.names, ' '),
                               [name](const auto& each) { return std::ranges::equal(each, name); });
}

/// Follows a command line that may be unfinished or wrong, where the parser would refuse it.
class TypedLine {
public:
    explicit TypedLine(const Commands& commands) : commands_{commands} {}

    void read(std::string_view word) {
        if (std::exchange(awaiting_value_, nullptr) != nullptr) {
            return;
        }
        if (word == "--") {
            past_options_ = true;
        } else if (word.size() > 1 && word.starts_with('-')) {
            awaiting_value_ = option_with_value(word);
        } else if (command_ != nullptr) {
            ++operands_;
        } else if (word != "help" || !group_.empty()) {
            read_name(word);
        }
    }

    [[nodiscard]] std::string complete(std::string_view typed) const {
        if (past_options_) {
            const bool runs = command_ != nullptr && command_->runs != Runs::nothing;
            return runs ? "program\n" : Offer{typed}.text();
        }
        if (awaiting_value_ != nullptr) {
            return values(awaiting_value_, "", typed);
        }
        if (const auto equals = typed.find('=');
            typed.starts_with("--") && equals != std::string_view::npos) {
            return values(option_with_value(typed.substr(0, equals)), typed.substr(0, equals + 1),
                          typed);
        }
        if (typed.starts_with('-') ||
            (command_ != nullptr && operands_ >= command_->operands.size())) {
            return options(typed);
        }
        if (command_ == nullptr) {
            return names(typed);
        }
        return is_a_path(command_->operands[operands_]) ? "files\n" : Offer{typed}.text();
    }

private:
    void read_name(std::string_view word) {
        group_ += word;
        const auto found = std::ranges::find(commands_, group_, &Command::name);
        group_ += ' ';
        if (found != commands_.end()) {
            command_ = &*found;
            options_ = options_of(*found);
        }
    }

    /// Null unless the word is an option whose value is still to come, as `--wait` or `-qw` is.
    [[nodiscard]] const Option* option_with_value(std::string_view word) const {
        const auto found = std::ranges::find_if(options_, [word](const Option& option) {
            const bool named = word.starts_with("--") ? has_name(option, word.substr(2))
                                                      : word.find(option.letter) == word.size() - 1;
            return named && !option.value.empty();
        });
        return found == options_.end() ? nullptr : &*found;
    }

    [[nodiscard]] static std::string values(const Option* option, std::string_view prefix,
                                            std::string_view typed) {
        if (option != nullptr && is_a_path(option->value)) {
            return "files\n";
        }
        Offer offer{typed};
        for (const auto choice : std::views::split(option != nullptr ? option->choices : "", ' ')) {
            offer.add(std::string{prefix}.append_range(choice));
        }
        return offer.text();
    }

    [[nodiscard]] std::string options(std::string_view typed) const {
        Offer offer{typed};
        for (const Option& option : options_) {
            offer.add(fmt::format("--{}", option.name()), option.help);
        }
        if (group_.empty()) {
            offer.add("--version", "Show the version");
        } else if (command_ != nullptr && command_->runs != Runs::nothing) {
            offer.add("--", "The command to run follows");
        }
        return offer.text();
    }

    [[nodiscard]] std::string names(std::string_view typed) const {
        Offer offer{typed};
        for (const Command& command : commands_) {
            if (command.name.starts_with(group_)) {
                const std::string_view rest = command.name.substr(group_.size());
                const auto space = rest.find(' ');
                offer.add(std::string{rest.substr(0, space)}, space == std::string_view::npos
                                                                  ? command.summary
                                                                  : rest.substr(space + 1));
            }
        }
        return offer.text();
    }

    const Commands& commands_;
    /// The words of a command's name so far, each with a space after it.
    std::string group_;
    const Command* command_ = nullptr;
    std::vector<Option> options_ = options_of({});
    const Option* awaiting_value_ = nullptr;
    std::size_t operands_ = 0;
    bool past_options_ = false;
};

} // namespace

std::string complete(const Commands& commands, std::span<const std::string> words) {
    TypedLine line{commands};
    for (; words.size() > 1; words = words.subspan(1)) {
        line.read(words.front());
    }
    return line.complete(words.empty() ? "" : std::string_view{words.front()});
}

} // namespace latchkey::cli
