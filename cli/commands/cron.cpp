#include "commands.hpp"
#include "connect.hpp"
#include "cron/daemon.hpp"
#include "cron/report.hpp"
#include "exit_status.hpp"
#include "holding.hpp"
#include "output.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace latchkey::cli::cron_command {
namespace {

constexpr Option group_option{.names = "group",
                              .value = "G",
                              .help = "Hosts that give the same group share the jobs",
                              .required = true};
constexpr Option of_group_option{
    .names = "group", .value = "G", .help = "JOB is a name within this group"};
constexpr Option attempts_option{
    .names = "attempts", .value = "N", .help = "Try a tick this often in all (default: 1)"};
constexpr Option delay_option{
    .names = "delay", .value = "DUR", .help = "The pause between attempts (default: 1s)"};
constexpr Option recover_option{
    .names = "recover", .value = "CMD", .help = "Run this when a tick's last attempt has failed"};
constexpr Option timeout_option{
    .names = "timeout", .value = "DUR", .help = "End a run after this (default: never)"};
constexpr Option catch_up_option{
    .names = "catch-up", .value = "DUR", .help = "Run a tick up to this late (default: 5m)"};
constexpr Option grace_option{
    .names = "grace", .value = "DUR", .help = "On TERM, end jobs after this (default: never)"};
constexpr Option metrics_option{
    .names = "metrics", .value = "ADDR", .help = "Serve Prometheus metrics on [HOST:]PORT"};
constexpr Option json_option{.names = "json", .help = "Write JSON"};
constexpr Option zone_option{
    .names = "tz", .value = "ZONE", .help = "An IANA zone (default: this machine's)"};
constexpr Option from_option{
    .names = "from", .value = "RFC3339", .help = "List what comes after this (default: now)"};
constexpr Option count_option{.names = "count", .value = "N", .help = "How many (default: 5)"};

Style style_of(const Arguments& arguments) {
    return arguments.has(json_option) ? Style::json : Style::text;
}

int count_of(const Arguments& arguments, const Option& option, int otherwise) {
    constexpr std::int64_t most = 1'000'000;
    const std::int64_t count = arguments.number(option).value_or(otherwise);
    if (count < 1 || count > most) {
        throw std::invalid_argument{
            fmt::format("--{} must be from 1 to {}, not {}", option.name(), most, count)};
    }
    return static_cast<int>(count);
}

std::string group_of(const Arguments& arguments) {
    std::string group = arguments.text(group_option).value_or("");
    if (group.empty() || group.contains('/')) {
        throw std::invalid_argument{fmt::format(
            "a job is GROUP/NAME, so --group needs a word with no slash, not {}", quote(group))};
    }
    return group;
}

std::string job_of(const Arguments& arguments) {
    return (arguments.has(of_group_option) ? group_of(arguments) + "/" : "") + arguments.operand(0);
}

int run(const Arguments& arguments) {
    JobOptions job;
    job.retry.attempts = count_of(arguments, attempts_option, job.retry.attempts);
    job.retry.delay = arguments.duration(delay_option).value_or(job.retry.delay);
    job.timeout = arguments.duration(timeout_option).value_or(job.timeout);
    job.lease = arguments.duration(lease_option).value_or(job.lease);
    job.catch_up = arguments.duration(catch_up_option).value_or(job.catch_up);
    run_daemon([&](Observer observer) { return connect(arguments, std::move(observer)); },
               {.crontab = arguments.operand(0),
                .group = group_of(arguments),
                .job = job,
                .recover = arguments.text(recover_option),
                .grace = arguments.duration(grace_option).value_or(Duration::forever()),
                .metrics = arguments.text(metrics_option),
                .style = style_of(arguments)});
    return exit_status::success;
}

int check(const Arguments& arguments) {
    const std::string prefix = arguments.has(of_group_option) ? group_of(arguments) + "/" : "";
    std::vector<CrontabJob> jobs = read_crontab(arguments.operand(0));
    for (CrontabJob& job : jobs) {
        job.name.insert(0, prefix);
    }
    print(show_crontab(jobs, style_of(arguments)));
    return exit_status::success;
}

int next(const Arguments& arguments) {
    const Cron cron{arguments.operand(0), arguments.text(zone_option).value_or("")};
    const auto count = static_cast<std::size_t>(count_of(arguments, count_option, 5));
    const auto from = arguments.text(from_option);
    std::vector<std::string> times;
    for (auto tick = from ? cron.next(parse_rfc3339(*from))
                          : cron.next(std::chrono::system_clock::now());
         tick && times.size() < count; tick = cron.next(*tick)) {
        times.push_back(to_rfc3339(*tick, cron.zone()));
    }
    print(show_times(times, style_of(arguments)));
    return exit_status::success;
}

int history(const Arguments& arguments) {
    const std::string job = job_of(arguments);
    const Scheduler scheduler{connect(arguments)};
    print(show_history(scheduler.history(job), scheduler.status(job).zone, style_of(arguments)));
    return exit_status::success;
}

int trigger(const Arguments& arguments) {
    const std::string job = job_of(arguments);
    if (!Scheduler{connect(arguments)}.trigger(job)) {
        complain(fmt::format("job {} was triggered already, and has not started yet", quote(job)));
    }
    return exit_status::success;
}

int pause(const Arguments& arguments) {
    Scheduler{connect(arguments)}.pause(job_of(arguments));
    return exit_status::success;
}

int resume(const Arguments& arguments) {
    Scheduler{connect(arguments)}.resume(job_of(arguments));
    return exit_status::success;
}

} // namespace

Commands forms() {
    return {
        {.name = "cron run",
         .summary = "Run a crontab on every host, and each line on one",
         .operands = {"CRONTAB"},
         .options = {group_option, attempts_option, delay_option, recover_option, timeout_option,
                     lease_option, catch_up_option, grace_option, metrics_option, json_option},
         .description =
             "Lines have five fields, or six after LATCHKEY_FIELDS=6. LATCHKEY_NAME=x names\n"
             "the next line's job. Commands get $LATCHKEY_TICK and $LATCHKEY_TOKEN. Events\n"
             "go to standard error. HUP reloads the file, and TERM lets running jobs finish.\n"
             "With no HOST, --metrics is for this machine only; 0.0.0.0:PORT is for all.",
         .examples = "latchkey cron run /app/crontab --group billing\n"
                     "latchkey cron run crontab --group billing --attempts 3 --recover ./page.sh",
         .run = run},
        {.name = "cron check",
         .summary = "Show what a crontab would run, or what is wrong with it",
         .operands = {"CRONTAB"},
         .options = {of_group_option, json_option},
         .description = "It needs no server. CRONTAB may be - for standard input.",
         .examples = "crontab -l | latchkey cron check -",
         .run = check},
        {.name = "cron next",
         .summary = "List the next times of a cron expression",
         .operands = {"EXPR"},
         .options = {zone_option, from_option, count_option, json_option},
         .description = "EXPR has five fields as in a crontab, or six as in Spring, with the\n"
                        "seconds first. It needs no server.",
         .examples = "latchkey cron next '0 30 01 * * ?' --tz Asia/Seoul --count 3",
         .run = next},
        {.name = "cron history",
         .summary = "Show a job's latest runs and skipped ticks",
         .operands = {"JOB"},
         .options = {of_group_option, json_option},
         .description = "JOB is GROUP/NAME, or the name that a program gave to Scheduler::add.",
         .examples = "latchkey cron history billing/nightly-sync",
         .run = history},
        {.name = "cron trigger",
         .summary = "Have one host run a job now",
         .operands = {"JOB"},
         .options = {of_group_option},
         .description = "It does not wait for the run. A job that is running runs again after it.",
         .examples = "latchkey cron trigger billing/nightly-sync",
         .run = trigger},
        {.name = "cron pause",
         .summary = "Skip a job's ticks on every host",
         .operands = {"JOB"},
         .options = {of_group_option},
         .description = "A run in progress goes on. The pause lasts across restarts.",
         .examples = "latchkey cron pause billing/nightly-sync",
         .run = pause},
        {.name = "cron resume",
         .summary = "Run a paused job again, from its next tick",
         .operands = {"JOB"},
         .options = {of_group_option},
         .description = "The ticks that fell during the pause stay skipped.",
         .examples = "latchkey cron resume billing/nightly-sync",
         .run = resume},
    };
}

} // namespace latchkey::cli::cron_command
