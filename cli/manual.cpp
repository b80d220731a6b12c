#include "manual.hpp"

#include "arguments.hpp"
#include "help.hpp"
#include "reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace latchkey::cli {
namespace {

/// Keeps each character as it is typed, so that examples can be copied, and no line is a request.
std::string roff(std::string_view text) {
    std::string safe;
    for (const char character : text) {
        switch (character) {
        case '\\':
            safe += R"(\e)";
            break;
        case '-':
            safe += R"(\-)";
            break;
        case '\'':
            safe += R"(\(aq)";
            break;
        case '`':
            safe += R"(\(ga)";
            break;
        case '.':
            safe += safe.empty() || safe.ends_with('\n') ? R"(\&.)" : ".";
            break;
        default:
            safe += character;
        }
    }
    return safe;
}

std::string bold(std::string_view text) {
    return fmt::format(R"(\fB{}\fR)", roff(text));
}

std::string paragraph(std::string_view text) {
    return fmt::format(".PP\n{}\n", roff(text));
}

std::string example(std::string_view lines) {
    return fmt::format(".PP\n.EX\n{}\n.EE\n", roff(lines));
}

std::string definition(std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n{}\n{}\n", term, roff(meaning));
}

std::string definitions(std::span<const reference::Term> terms) {
    std::string text;
    for (const reference::Term& term : terms) {
        text += definition(bold(term.name), term.meaning);
    }
    return text;
}

std::string definitions(std::span<const Option> options) {
    std::string text;
    for (const Option& option : options) {
        std::string term = option.letter == 0 ? "" : bold(std::string{'-', option.letter}) + ", ";
        term += bold(fmt::format("--{}", option.name()));
        term += option.value.empty() ? "" : fmt::format(R"( \fI{}\fR)", roff(option.value));
        text += definition(term, option.help);
    }
    return text;
}

std::string section_on(const Command& command) {
    return fmt::format(".SS {}\n{}\n{}{}{}{}", roff(command.name), bold(usage(command)),
                       paragraph(fmt::format("{}.", command.summary)),
                       paragraph(command.description), definitions(command.options),
                       example(command.examples));
}

} // namespace

std::string manual_page(const Commands& commands) {
    std::string purpose{reference::purpose};
    std::ranges::replace(purpose, '\n', ' ');
    // No hyphenation and no stretching, since the text is full of options and URLs.
    std::string page = fmt::format(".TH LATCHKEY 1 \"\" \"latchkey {}\" \"User Commands\"\n"
                                   ".nr HY 0\n.nh\n.ds AD l\n.ad l\n"
                                   ".SH NAME\nlatchkey \\- {}\n.SH SYNOPSIS\n",
                                   LATCHKEY_VERSION, roff(purpose));
    for (const std::string_view line : reference::usages) {
        page += bold(line) + "\n.br\n";
    }
    page += fmt::format(".SH DESCRIPTION\n{}\n{}", roff(reference::inputs),
                        example(reference::examples));
    page += ".SH OPTIONS\nEvery command takes these.\n" + definitions(options_of({}));
    page += ".SH COMMANDS\n";
    for (const Command& command : commands) {
        page += section_on(command);
    }
    page += fmt::format(".SH EXIT STATUS\nIt is {}. Otherwise:\n{}", roff(reference::usual_status),
                        definitions(reference::statuses));
    page += ".SH ENVIRONMENT\n" + definitions(reference::variables);
    return page + ".SH SEE ALSO\n.BR flock (1),\n.BR crontab (5)\n";
}

} // namespace latchkey::cli
