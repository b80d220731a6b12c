#include "histogram.hpp"
#include "probe.hpp"
#include "testing/child.hpp"

#include <latchkey/client.hpp>

#include <fcntl.h>

namespace bench {
namespace {

latchkey::testing::Child start_command(const std::string& line) {
    static const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    std::vector<std::string> words = split_words(line);
    if (words.front() == "latchkey") {
        words.front() = LATCHKEY_PROGRAM;
    }
    return {words, {nowhere, nowhere, STDERR_FILENO}};
}

void export_url(const Trial& trial) {
    setenv("LATCHKEY_URL", trial.url().c_str(), 1); // NOLINT(concurrency-mt-unsafe): no threads yet
}

} // namespace

void measure_commands(const Trial& trial) {
    static constexpr std::array lines{"true",
                                      "latchkey lock x -- true",
                                      "latchkey semaphore run s --permits 4 -- true",
                                      "latchkey elect e -- true",
                                      "latchkey once o -- true",
                                      "latchkey latch set l 1",
                                      "latchkey barrier wait b --parties 1",
                                      "latchkey ls"};
    export_url(trial);
    for (const char* line : lines) {
        Histogram times;
        const auto end = Clock::now() + trial.length / lines.size();
        do {
            const auto started = Clock::now();
            auto command = start_command(line);
            command.wait();
            times.add(Clock::now() - started);
            if (command.status() != 0) {
                throw std::runtime_error{fmt::format("`{}` failed", line)};
            }
        } while (Clock::now() < end);
        fmt::print("  p50 {:>8}   longest {:>8}   {}\n", format_time(times.quantile(0.5)),
                   format_time(times.longest()), line);
    }
}

// A program of its own, as a forked process would not count the libraries' pages that it inherits.
void measure_footprint(const Trial& trial) {
    export_url(trial);
    const auto command = start_command("latchkey lock x -- sleep 60");
    const latchkey::Mutex mutex = latchkey::Client{trial.url()}.mutex("x");
    await("the command", [&] { return mutex.is_locked(); });
    std::this_thread::sleep_for(trial.length / 10);
    fmt::print("  {:.1f} MB\n", resident_bytes(command.pid()) / 1e6);
}

} // namespace bench
