// One replica of a service, for tests to kill. It runs until its standard input ends, and appends
// "STEP JOB TICK ATTEMPT PID WALL_CLOCK" to LOG when a run starts or ends or a recovery starts.
//
// usage: job_replica URL LOG JOBS CRON_OR_PERIOD WORK ATTEMPTS
// With more than one attempt, there is also a recovery that lasts as long as the work.

#include <latchkey/scheduler.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

using namespace latchkey;
using namespace std::chrono_literals;

namespace {

void serve(const std::vector<std::string>& arguments) {
    const int log = ::open(arguments.at(2).c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
    const auto note = [log](const std::string& step, const Run& run) {
        const auto now = std::chrono::system_clock::now().time_since_epoch() / 1ms;
        const std::string line = step + " " + run.job + " " +
                                 std::to_string(run.tick.time_since_epoch().count()) + " " +
                                 std::to_string(run.attempt) + " " + std::to_string(::getpid()) +
                                 " " + std::to_string(now) + "\n";
        if (::write(log, line.data(), line.size()) < 0) {
            std::abort();
        }
    };
    const std::string& when = arguments.at(4);
    const Schedule schedule = !when.contains(' ') ? Schedule{FixedRate{parse_duration(when)}}
                                                  : Schedule{Cron{when, "UTC"}};
    const auto work = parse_duration(arguments.at(5)).value();
    JobOptions options{.retry = {.attempts = std::stoi(arguments.at(6)), .delay = 0s}, .lease = 1s};
    if (options.retry.attempts > 1) {
        options.recover = [&](const Run& run, const std::exception_ptr&) {
            note("recover", run);
            std::this_thread::sleep_for(work);
        };
    }

    Scheduler jobs{Client{arguments.at(1)}, {.on_event = nullptr}};
    for (int number = 0; number < std::stoi(arguments.at(3)); ++number) {
        const auto body = [&](const Run& run) {
            note("start", run);
            std::this_thread::sleep_for(work);
            note("end", run);
        };
        jobs.add(std::to_string(number), schedule, body, options);
    }
    std::cout << "ready" << std::endl; // NOLINT(performance-avoid-endl)
    std::cin.get();
}

} // namespace

int main(int argc, char** argv) {
    serve({argv, argv + argc});
    // At exit libfaketime destroys a lock, which the client's last thread may still take as it
    // ends.
    std::_Exit(EXIT_SUCCESS);
}
