#include "cron/crontab.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace latchkey::cli {
namespace {

constexpr std::size_t max_file_size = std::size_t{16} << 20U;
constexpr std::size_t max_line_size = std::size_t{64} << 10U;
constexpr std::size_t max_job_name_size = 256;
constexpr std::size_t max_errors = 20;
constexpr std::string_view blanks = " \t";

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
    throw std::invalid_argument{fmt::format(cause, std::forward<Args>(args)...)};
}

std::string_view trim(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// The first `count` words of `text`, and the rest.
std::pair<std::string_view, std::string_view> split_words(std::string_view text, int count) {
    std::size_t end = 0;
    for (; count > 0; --count) {
        end = text.find_first_of(blanks, text.find_first_not_of(blanks, end));
    }
    end = std::min(end, text.size());
    return {text.substr(0, end), trim(text.substr(end))};
}

std::string_view unquote(std::string_view value) {
    if (!value.starts_with('"') && !value.starts_with('\'')) {
        return value;
    }
    if (value.size() < 2 || value.back() != value.front()) {
        refuse("the value starts with a quote and does not end with one; a comment needs a line of "
               "its own");
    }
    return value.substr(1, value.size() - 2);
}

/// For a name that is none of the crontab's own settings. Passed on as a variable, a misspelt
/// `LATCHKEY_NAME` would make another job, which runs beside the one that was meant.
bool is_misspelt(std::string_view name) {
    const bool is_for_commands =
        name == "LATCHKEY_URL" || name == "LATCHKEY_LABEL" || name.starts_with("LATCHKEY_TLS_");
    return name.starts_with("LATCHKEY_") && !is_for_commands;
}

bool is_day_of_week(std::string_view word) {
    try {
        (void)Cron{fmt::format("* * * * {}", word), "UTC"};
        return true;
    } catch (const std::invalid_argument&) {
        return false;
    }
}

/// As in cron, the first `%` ends the command, each later one is a newline, and `\%` is a `%`.
CrontabCommand split_at_percent(std::string_view text) {
    CrontabCommand command;
    std::string* part = &command.text;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\\' && at + 1 < text.size()) {
            *part += text[at + 1] == '%' ? "%" : text.substr(at, 2);
            ++at;
        } else if (text[at] != '%') {
            *part += text[at];
        } else if (std::exchange(part, &command.input) == &command.input) {
            *part += '\n';
        }
    }
    if (!command.input.empty() && !command.input.ends_with('\n')) {
        command.input += '\n';
    }
    return command;
}

/// FNV-1a. Hosts must agree on it across builds, which `std::hash` does not promise.
std::string hash_of(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
    return fmt::format("{:016x}", hash);
}

class Reader {
public:
    void read(std::string_view line, std::size_t number) {
        if (line.size() > max_line_size) {
            refuse("the line is longer than {} bytes", max_line_size);
        }
        // Not only on the first line, as files get joined.
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        line = trim(line.substr(line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
        if (line.empty() || line.starts_with('#')) {
            return;
        }
        const auto equals = line.find('=');
        const auto name = trim(line.substr(0, equals));
        if (equals != std::string_view::npos && !name.empty() &&
            name.find_first_of(blanks) == std::string_view::npos) {
            const auto written = trim(line.substr(equals + 1));
            const auto value = unquote(written);
            if (name == "LATCHKEY_NAME" && value == written &&
                (value.contains(" #") || value.contains("\t#"))) {
                refuse("a comment needs a line of its own, and a name with this # needs quotes");
            }
            set(name, value, number);
        } else {
            add(line, number);
        }
    }

    /// The line of a `LATCHKEY_NAME` that no job has followed.
    [[nodiscard]] std::optional<std::size_t> unused_name() const {
        return name_.empty() ? std::nullopt : std::optional{name_line_};
    }

    std::vector<CrontabJob> jobs;

private:
    void set(std::string_view name, std::string_view value, std::size_t number) {
        if (name == "CRON_TZ") {
            zone_ = value.empty() ? "" : Cron{"@daily", value}.zone();
        } else if (name == "LATCHKEY_FIELDS") {
            if (value != "5" && value != "6") {
                refuse("LATCHKEY_FIELDS must be 5 or 6, not {}", quote(value));
            }
            fields_ = value == "5" ? 5 : 6;
        } else if (name == "LATCHKEY_SCHEDULE_VERSION") {
            const auto [end, error] = std::from_chars(value.begin(), value.end(), version_);
            if (error != std::errc{} || end != value.end() || version_ < 0) {
                refuse("{} must be a whole number, not {}", name, quote(value));
            }
        } else if (name == "LATCHKEY_NAME") {
            name_next_job(value, number);
        } else if (is_misspelt(name)) {
            refuse("there is no setting {}; a crontab has LATCHKEY_NAME, LATCHKEY_FIELDS and "
                   "LATCHKEY_SCHEDULE_VERSION",
                   quote(name));
        } else if (name != "MAILTO" && name != "MAILFROM") { // output goes to the log
            environment_[std::string{name}] = value;
        }
    }

    void name_next_job(std::string_view name, std::size_t number) {
        if (name.empty() || name.size() > max_job_name_size) {
            refuse("LATCHKEY_NAME must have from 1 to {} bytes", max_job_name_size);
        }
        const auto unused = unused_name();
        name_ = name;
        name_line_ = number;
        if (unused) {
            refuse("no job has followed the LATCHKEY_NAME of line {}", *unused);
        }
    }

    void add(std::string_view line, std::size_t number) {
        std::string name = std::exchange(name_, {});
        const auto [expression, text] = split_words(line, line.starts_with('@') ? 1 : fields_);
        check_shape(expression, text);
        const Cron schedule = schedule_of(expression);
        CrontabCommand command = split_at_percent(text);
        if (command.text.empty()) {
            refuse("there is no command after {}", quote(expression));
        }
        command.environment = environment_;
        if (name.empty()) {
            name = hash_of(text);
        }
        const auto [place, is_new] = places_.try_emplace(name, jobs.size());
        if (is_new) {
            jobs.push_back({.name = name, .command = command, .schedules = {}, .lines = {}});
        }
        CrontabJob& job = jobs[place->second];
        if (job.command != command) {
            refuse("this and line {} are one job, {}, but differ in their command or variables; "
                   "put LATCHKEY_NAME=another-name above this line",
                   job.lines.front(), quote(name));
        }
        job.version = std::max(job.version, version_);
        job.schedules.push_back(schedule);
        job.lines.push_back(number);
    }

    /// Refuses a line that could be read in two ways, or is in another program's format.
    void check_shape(std::string_view expression, std::string_view command) const {
        const auto word = split_words(command, 1).first;
        if (expression == "@reboot") {
            refuse("@reboot names no time that hosts could share; use `latchkey once` at start-up");
        }
        if (expression.starts_with("export ")) {
            refuse("a variable is set by NAME=value, with no `export`");
        }
        if (word == "root") {
            refuse("the command starts with a user name, as in /etc/crontab; remove it, or give "
                   "the path of a program of that name");
        }
        if (expression.starts_with('@') || word.empty()) {
            return;
        }
        if (fields_ == 5 && is_day_of_week(word)) {
            refuse("the command starts with {}, which could be a sixth field; put "
                   "LATCHKEY_FIELDS=6 above lines that start with seconds, or give the path of a "
                   "program of that name",
                   quote(word));
        }
        if (word.find_first_not_of("0123456789*?,-/") == std::string_view::npos) {
            refuse("the command starts with {}, which looks like one field too many", quote(word));
        }
    }

    [[nodiscard]] Cron schedule_of(std::string_view expression) const {
        try {
            return Cron{expression, zone_};
        } catch (const std::invalid_argument& error) {
            if (fields_ == 5 || expression.starts_with('@')) {
                throw;
            }
            refuse("{} (LATCHKEY_FIELDS=6 is in force)", error.what());
        }
    }

    int fields_ = 5;
    std::string zone_;
    std::int64_t version_ = 0;
    std::string name_;
    std::size_t name_line_ = 0;
    std::map<std::string, std::string> environment_;
    std::map<std::string, std::size_t> places_;
};

std::string contents_of(const std::string& path) {
    std::ifstream file{path == "-" ? "/dev/stdin" : path, std::ios::binary};
    std::string text;
    for (std::array<char, 8192> block{}; file && text.size() <= max_file_size;) {
        file.read(block.data(), block.size());
        text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (text.size() > max_file_size) {
        refuse("{} is larger than {} MiB", quote(path), max_file_size >> 20U);
    }
    if (!file.eof()) {
        refuse("cannot read {}: {}", quote(path), std::generic_category().message(errno));
    }
    if (text.contains('\0')) {
        refuse("{} has NUL bytes; save it as UTF-8 text", quote(path));
    }
    return text;
}

} // namespace

std::string CrontabCommand::shell() const {
    const auto setting = environment.find("SHELL");
    return setting == environment.end() || setting->second.empty() ? "/bin/sh" : setting->second;
}

std::vector<CrontabJob> read_crontab(const std::string& path) {
    const std::string contents = contents_of(path);
    Reader reader;
    std::vector<std::string> errors;
    const auto report = [&](std::size_t number, std::string_view cause) {
        errors.push_back(fmt::format("{}: line {}: {}", printable(path), number, cause));
    };
    std::string_view rest = contents;
    for (std::size_t number = 1; !rest.empty() && errors.size() < max_errors; ++number) {
        const auto line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
        try {
            reader.read(line, number);
        } catch (const std::invalid_argument& error) {
            report(number, error.what());
        }
    }
    if (const auto number = reader.unused_name(); number && rest.empty()) {
        report(*number, "no job follows this LATCHKEY_NAME");
    }
    if (!errors.empty()) {
        refuse("{}", fmt::join(errors, "\n"));
    }
    return std::move(reader.jobs);
}

} // namespace latchkey::cli
