#include "crew.hpp"
#include "scoreboard.hpp"
#include "worker.hpp"

#include <examples/process.hpp>

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <thread>

namespace bench {
namespace {

class ForkedCrew final : public Crew {
public:
    ForkedCrew(const Workload& workload, const Driver& driver, const Endpoint& server)
        : workload_{workload}, driver_{driver}, server_{server}, tallies_{workload.all_threads()} {}

    void start(Seconds /*length*/) override {
        malloc_trim(0); // or what this process has freed would count as the clients' memory
        board().everyone.expect(tallies_.size());
        for (std::size_t first = 0; first < tallies_.size(); first += workload_.threads) {
            fork_threads(first, std::min(first + workload_.threads, tallies_.size()));
        }
        await_progress();
    }

    void begin_measuring() override {
        board().phase = Phase::measuring;
        before_ = count_operations();
    }

    void end_measuring() override {
        await_progress();
        outcome_.operations = count_operations();
        board().phase = Phase::ending;
    }

    Outcome finish() override {
        watch_until([&] { return processes_.empty(); });
        for (std::size_t index = 0; index < tallies_.size(); ++index) {
            outcome_.operations[index] -= before_[index];
            outcome_.waits.add(tallies_[index].waits);
        }
        outcome_.client_bytes = 1024.0 * static_cast<double>(board().peak_kibibytes);
        return outcome_;
    }

private:
    [[nodiscard]] Scoreboard& board() const { return board_.front(); }

    void fork_threads(std::size_t first, std::size_t end) {
        processes_.emplace_back([&] {
            const SessionFactory new_session = driver_.connect(server_);
            std::vector<std::jthread> threads;
            for (std::size_t index = first; index < end; ++index) {
                threads.emplace_back([&, index] { run_thread(new_session, index); });
            }
            threads.clear();
            record_memory();
            return 0;
        });
    }

    void run_thread(const SessionFactory& new_session, std::size_t index) const {
        try {
            const std::unique_ptr<Session> session = new_session();
            board().everyone.meet();
            work({workload_, board(), *session, tallies_, index});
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
    void watch_until(const std::function<bool()>& done) {
        await("the clients", [&] {
            processes_.remove_if([&](Process& process) {
                const bool ended = !process.running();
                if (ended && process.join() != 0) {
                    throw std::runtime_error{"a process failed"};
                }
                return ended;
            });
            if (board().violations != 0) {
                throw Violation{};
            }
            return done();
        });
    }

    void await_progress() {
        watch_until([&] { return count_operations() != before_; });
    }

    [[nodiscard]] std::vector<double> count_operations() const {
        std::vector<double> counts;
        for (const Tally& tally : tallies_) {
            counts.push_back(static_cast<double>(tally.operations));
        }
        return counts;
    }

    const Workload& workload_;
    const Driver& driver_;
    const Endpoint& server_;
    Shared<Scoreboard> board_{1};
    Shared<Tally> tallies_;
    std::vector<double> before_ = count_operations();
    Outcome outcome_;
    std::list<Process> processes_;
};

} // namespace

std::unique_ptr<Crew> fork_crew(const Workload& workload, const Driver& driver,
                                const Endpoint& server) {
    return std::make_unique<ForkedCrew>(workload, driver, server);
}

} // namespace bench
