#include "commands.hpp"
#include "connect.hpp"
#include "exit_status.hpp"
#include "output.hpp"
#include "report/json.hpp"
#include "report/options.hpp"
#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace latchkey::cli::doctor_command {
namespace {

constexpr Option strict_option{.names = "strict", .help = "Exit with 1 if there is a warning"};

/// Breaks between words, to fit 80 columns behind the health and the topic.
std::string paragraph(std::string_view lead, std::string_view text) {
    constexpr std::size_t indent = 28;
    std::string done;
    std::string line = fmt::format("{:{}}", lead, indent - 1);
    for (const auto part : std::views::split(text, ' ')) {
        const std::string word{std::from_range, part};
        if (line.size() >= indent && report::display_width(line + word) >= 80) {
            done += std::exchange(line, std::string(indent - 1, ' ')) + '\n';
        }
        line += ' ' + word;
    }
    return done + line + '\n';
}

std::string as_text(const std::vector<Finding>& findings) {
    std::string text;
    std::string_view server;
    for (const Finding& finding : findings) {
        if (std::exchange(server, finding.server) != finding.server) {
            text += fmt::format("{}{}\n", text.empty() ? "" : "\n", finding.server);
        }
        text += paragraph(fmt::format("  {:12} {}", to_string(finding.health), finding.topic),
                          finding.fact);
        text += paragraph("", finding.meaning);
        text += finding.fix.empty() ? "" : paragraph("", "Fix: " + finding.fix);
    }
    return text;
}

std::string as_json(const std::vector<Finding>& findings, Health worst) {
    report::Json list = report::Json::array();
    for (const Finding& finding : findings) {
        list.push_back({{"server", finding.server},
                        {"topic", finding.topic},
                        {"health", to_string(finding.health)},
                        {"fact", finding.fact},
                        {"meaning", finding.meaning},
                        {"fix", finding.fix}});
    }
    return report::json_line({{"health", to_string(worst)}, {"findings", list}});
}

int doctor(const Arguments& arguments) {
    const std::vector<Finding> findings = connect(arguments).diagnose();
    const Health worst = std::ranges::max(findings, {}, &Finding::health).health;
    print(arguments.has(report::json_flag) ? as_json(findings, worst) : as_text(findings));
    switch (worst) {
    case Health::unreachable:
        return exit_status::unavailable;
    case Health::problem:
        return exit_status::misconfigured;
    default:
        return worst == Health::warning && arguments.has(strict_option) ? exit_status::busy
                                                                        : exit_status::success;
    }
}

} // namespace

Commands forms() {
    return {
        {.name = "doctor",
         .summary = "Check that the server is safe for locks",
         .operands = {},
         .options = {report::json_flag, strict_option},
         .description =
             "Reports each primary's version, round trip, permissions, eviction, persistence\n"
             "and replicas, with what each means for safety, and the fix. The exit status is 0\n"
             "if latchkey works there, 78 if it refuses a server, and 69 if one does not answer.",
         .examples = "latchkey doctor\n"
                     "latchkey doctor --url rediss://locks.example.com --json",
         .run = doctor}};
}

} // namespace latchkey::cli::doctor_command
