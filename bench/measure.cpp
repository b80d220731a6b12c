#include "measure.hpp"

#include "connection.hpp"
#include "scoreboard.hpp"
#include "worker.hpp"

#include <examples/process.hpp>

#include <fmt/core.h>

#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr double warm_up_fraction = 0.2;
constexpr auto stall_limit = 60s;

/// Counters at one moment.
struct Reading {
    Clock::time_point time;
    /// For each process.
    std::vector<double> operations;
    Seconds server_cpu;
    double server_commands;
};

double info_field(const std::string& info, const std::string& field) {
    const std::size_t start = info.find('\n' + field + ':');
    if (start == std::string::npos) {
        throw std::runtime_error{"the server's INFO lacks " + field};
    }
    return std::stod(info.substr(start + field.size() + 2));
}

double sum(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

class Run {
public:
    Run(const Workload& workload, const Driver& driver, const Endpoint& server)
        : workload_{workload}, driver_{driver}, server_{server}, redis_{server.port},
          tallies_{workload.processes * workload.threads + (has_opener() ? 1 : 0)} {
        redis_.call({"FLUSHALL"});
        board().everyone.expect(tallies_.size());
        for (std::size_t process = 0; process < workload.processes; ++process) {
            start(process * workload.threads, workload.threads, work);
        }
        if (has_opener()) {
            start(tallies_.size() - 1, 1, open_latches);
        }
    }

    Sample measure(Seconds length) {
        await_more_than(0);
        std::this_thread::sleep_for(length * warm_up_fraction);

        board().phase = Phase::measuring;
        const Reading first = read();
        std::this_thread::sleep_for(length);
        await_more_than(sum(first.operations));
        const Reading last = read();
        board().phase = Phase::ending;

        await([&] { return processes_.empty(); });
        return summarise(first, last);
    }

private:
    [[nodiscard]] Scoreboard& board() const { return board_.front(); }
    [[nodiscard]] bool has_opener() const { return workload_.pattern == Pattern::latch; }

    void start(std::size_t first_index, std::size_t count, void (*role)(const Worker&)) {
        processes_.emplace_back([&] {
            const SessionFactory new_session = driver_.connect(server_);
            std::vector<std::jthread> threads;
            for (std::size_t index = first_index; index < first_index + count; ++index) {
                threads.emplace_back([&, index] { run_thread(new_session, index, role); });
            }
            threads.clear();
            record_memory();
            return 0;
        });
    }

    void run_thread(const SessionFactory& new_session, std::size_t index,
                    void (*role)(const Worker&)) const {
        try {
            const std::unique_ptr<Session> session = new_session();
            board().everyone.meet();
            role({workload_, board(), *session, tallies_, index});
        } catch (const std::exception& error) {
            fmt::print(stderr, "latchkey_bench: {}\n", error.what());
            std::_Exit(1); // the other threads may be waiting for this one
        }
    }

    void record_memory() const {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        long peak = board().peak_kibibytes;
        while (peak < usage.ru_maxrss &&
               !board().peak_kibibytes.compare_exchange_weak(peak, usage.ru_maxrss)) {
        }
    }

    /// Also reaps processes, and throws as soon as anything has gone wrong.
    void await(const std::function<bool()>& done) {
        const auto deadline = Clock::now() + stall_limit;
        while (true) {
            processes_.remove_if([&](Process& process) {
                const bool ended = !process.running();
                if (ended && process.join() != 0) {
                    fail("a process failed");
                }
                return ended;
            });
            if (board().violations != 0) {
                fail("a thread got through when it should have waited");
            }
            if (done()) {
                return;
            }
            if (Clock::now() > deadline) {
                fail("stalled");
            }
            std::this_thread::sleep_for(2ms);
        }
    }

    void await_more_than(double operations) {
        await([&] { return sum(count_operations()) > operations; });
    }

    [[noreturn]] void fail(std::string_view cause) const {
        throw std::runtime_error{
            fmt::format("{} with {}: {}", workload_.name, driver_.name, cause)};
    }

    [[nodiscard]] std::vector<double> count_operations() const {
        std::vector<double> by_process(workload_.processes + (has_opener() ? 1 : 0));
        for (std::size_t index = 0; index < tallies_.size(); ++index) {
            by_process[index / workload_.threads] +=
                static_cast<double>(tallies_[index].operations);
        }
        return by_process;
    }

    Reading read() {
        const std::string info = redis_.call({"INFO"}).text;
        return {.time = Clock::now(),
                .operations = count_operations(),
                .server_cpu =
                    Seconds{info_field(info, "used_cpu_sys") + info_field(info, "used_cpu_user")},
                .server_commands = info_field(info, "total_commands_processed")};
    }

    [[nodiscard]] Sample summarise(const Reading& first, const Reading& last) const {
        double operations = sum(last.operations) - sum(first.operations);
        std::vector<double> shares;
        if (workload_.is_contended()) {
            std::ranges::transform(
                last.operations, first.operations, std::back_inserter(shares),
                [&](double to, double from) { return (to - from) / operations; });
        } else if (workload_.pattern == Pattern::barrier) {
            operations /= static_cast<double>(tallies_.size()); // every party counts each round
        }
        Histogram waits;
        for (const Tally& tally : tallies_) {
            waits.add(tally.waits);
        }
        return {.rate = operations / Seconds{last.time - first.time}.count(),
                .p50_wait = waits.quantile(0.5),
                .p99_wait = waits.quantile(0.99),
                .longest_wait = waits.longest(),
                .shares = shares,
                .server_cpu = (last.server_cpu - first.server_cpu) / operations,
                .server_commands = (last.server_commands - first.server_commands) / operations,
                .client_bytes = 1024.0 * static_cast<double>(board().peak_kibibytes)};
    }

    const Workload& workload_;
    const Driver& driver_;
    const Endpoint& server_;
    Connection redis_;
    Shared<Scoreboard> board_{1};
    Shared<Tally> tallies_;
    std::list<Process> processes_;
};

} // namespace

Sample measure(const Workload& workload, const Driver& driver, const Endpoint& server,
               Seconds length) {
    return Run{workload, driver, server}.measure(length);
}

} // namespace bench
