#pragma once

#include "torture/dice.hpp"
#include "torture/history.hpp"

#include <latchkey/client.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

namespace latchkey::torture {

/// Short, so that faults outlast it, and no longer than the default `min_uptime`.
inline constexpr Time short_lease = 1500ms;
/// Longer than that, so that the wait after a restart matters.
inline constexpr Time long_lease = 4s;
/// How long the server keeps an object that is made for one beat.
inline constexpr Time retention = 20s;

struct WorkerOptions {
    std::string history;
    std::string url;
    std::string who;
    int workers = 0;
    std::uint64_t seed = 0;
    std::vector<std::string> workloads;
};

/// What the checker needs to know of a lease.
struct Terms {
    std::string object;
    /// The server granted it after this; zero if that is not known.
    Time asked{};
    std::int64_t weight = 1;
    std::int64_t capacity = 1;
    Time limit{};
};

/// One process of a run: one client, and the threads that its workloads start.
class Worker {
public:
    /// True if it got its work done.
    using Step = std::function<bool(Dice&)>;

    explicit Worker(const WorkerOptions& options);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    /// Takes the step again and again, on a thread of its own. Once faults end, it must succeed.
    void repeat(const std::string& name, Step step);

    /// Records the lease, and whether it is valid, for `length`. False if it was lost.
    bool hold(const Lease& lease, const Terms& terms, Time length) const; // NOLINT(*-nodiscard)

    /// Sleeps until the next multiple of `period`, as all workers do, and returns which it is.
    std::int64_t await_beat(Time period) const; // NOLINT(*-nodiscard)

    /// Throws `Stopped` when the worker ends.
    void sleep(Time length) const;
    [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }

    const std::string url;
    const Client client;
    const Journal journal;
    /// From 0. A process that replaces a killed one has the same number.
    const int number;
    const int workers;

private:
    void take(const std::string& aim, const Step& step, Dice& dice) const;

    std::string who_;
    std::uint64_t seed_;
    std::stop_source stop_;
    std::vector<std::jthread> threads_;
};

/// Each file in workloads/ defines one or more of these, and nothing else refers to them.
struct Workload {
    /// One that is `unsafe` runs only when it is named.
    enum class Kind : std::uint8_t { safe, unsafe };

    Workload(const char* name, void (*starter)(Worker&), Kind its_kind = Kind::safe);

    [[nodiscard]] static std::map<std::string, const Workload*>& all();

    void (*start)(Worker&);
    Kind kind;
};

/// The command that starts a worker, and its `main`. It works until its input ends.
[[nodiscard]] std::vector<std::string> worker_command(const WorkerOptions& options);
void run_worker(const std::vector<std::string>& arguments);

} // namespace latchkey::torture
