#include "cron/crontab.hpp"

#include "fuzz.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace latchkey::fuzz {
namespace {

auto read_text(std::string_view text) {
    static const int file = ::memfd_create("crontab", 0);
    require(::ftruncate(file, 0) == 0 &&
                ::pwrite(file, text.data(), text.size(), 0) == std::ssize(text),
            "the input can be written");
    return attempt([] { return cli::read_crontab("/dev/fd/" + std::to_string(file)); });
}

bool same_job(const cli::CrontabJob& one, const cli::CrontabJob& other) {
    return one.name == other.name && one.command == other.command && one.lines == other.lines &&
           std::ranges::equal(one.schedules, other.schedules, {}, &Cron::expression,
                              &Cron::expression);
}

std::string as_saved_on_windows(std::string_view text) {
    std::string saved = "\xEF\xBB\xBF";
    while (!text.empty()) {
        saved.append(take_line(text)).append("\r\n");
    }
    return saved;
}

} // namespace

void test_crontab(std::string_view input) {
    const auto [jobs, error] = read_text(input);
    if (!jobs) {
        require(error.contains(": line ") || input.contains('\0'), "a refusal names the line",
                error);
        return;
    }
    std::set<std::string> names;
    std::set<std::size_t> lines;
    for (const cli::CrontabJob& job : *jobs) {
        require(!job.name.empty() && names.insert(job.name).second, "each job has its own name",
                input);
        require(!job.command.text.empty() && !job.lines.empty() &&
                    job.schedules.size() == job.lines.size(),
                "a job has a command, and a schedule for each line", input);
        for (const std::size_t line : job.lines) {
            require(lines.insert(line).second, "a line belongs to one job", input);
        }
    }
    if (input.find_first_of("\r\xEF") == std::string_view::npos) {
        const auto saved = read_text(as_saved_on_windows(input)).value;
        require(saved && std::ranges::equal(*saved, *jobs, same_job),
                "line ends and a byte order mark change nothing", input);
    }
}

} // namespace latchkey::fuzz
