#include "torture/worker.hpp"

#include <latchkey/errors.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <utility>

namespace latchkey::torture {
namespace {

/// An overlap of leases that is shorter than this can go unseen.
constexpr Time look_interval = 50ms;

void sleep_unless(const std::stop_token& stop, Time length) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, length, [] { return false; });
}

} // namespace

Worker::Worker(const WorkerOptions& options)
    : url{options.url}, client{url}, journal{options.history, options.who},
      number{std::stoi(options.who)}, workers{options.workers}, who_{options.who},
      seed_{options.seed} {}

Worker::~Worker() {
    stop_.request_stop();
}

void Worker::repeat(const std::string& name, Step step) {
    const std::string aim = name + '@' + std::to_string(number);
    journal.record("aim", aim);
    threads_.emplace_back([this, aim, step = std::move(step)] {
        Dice dice{seed_, who_ + aim};
        while (!stop_.stop_requested()) {
            take(aim, step, dice);
        }
    });
}

void Worker::take(const std::string& aim, const Step& step, Dice& dice) const {
    const Time asked = now();
    try {
        if (step(dice)) {
            journal.record("progress", aim, {{"asked", asked}});
        }
    } catch (const Unavailable& error) {
        journal.record("unavailable", aim, {}, error.what());
        sleep_unless(stop(), 100ms);
    } catch (const std::exception& error) {
        if (!stop_.stop_requested() || dynamic_cast<const Stopped*>(&error) == nullptr) {
            journal.record("error", aim, {}, error.what());
            sleep_unless(stop(), 1s);
        }
    }
}

bool Worker::hold(const Lease& lease, const Terms& terms, Time length) const {
    const Value token{"token", static_cast<std::int64_t>(lease.token())};
    const Time until = now() + length;
    journal.record("granted", terms.object,
                   {token,
                    {"asked", terms.asked},
                    {"weight", terms.weight},
                    {"capacity", terms.capacity},
                    {"limit", terms.limit}});
    while (true) {
        // The clock is read first, so that a pause here cannot stretch what is claimed.
        const Time look = now();
        if (!lease.valid()) {
            journal.record("lost", terms.object, {token});
            return false;
        }
        journal.record_at(look, "valid", terms.object, {token});
        if (look >= until) {
            return true;
        }
        std::this_thread::sleep_for(std::min(until - look, look_interval));
    }
}

std::int64_t Worker::await_beat(Time period) const {
    const std::int64_t beat = now() / period + 1;
    sleep(beat * period - now());
    return beat;
}

void Worker::sleep(Time length) const {
    sleep_unless(stop(), length);
    if (stop_.stop_requested()) {
        throw Stopped{"the worker is ending"};
    }
}

Workload::Workload(const char* name, void (*starter)(Worker&), Kind its_kind)
    : start{starter}, kind{its_kind} {
    all().emplace(name, this);
}

std::map<std::string, const Workload*>& Workload::all() {
    static std::map<std::string, const Workload*> workloads;
    return workloads;
}

// Not the program's path, so that a rebuild during a run changes nothing.
std::vector<std::string> worker_command(const WorkerOptions& options) {
    std::vector<std::string> command{"/proc/self/exe",
                                     "worker",
                                     options.history,
                                     options.url,
                                     options.who,
                                     std::to_string(options.workers),
                                     std::to_string(options.seed)};
    command.append_range(options.workloads);
    return command;
}

void run_worker(const std::vector<std::string>& arguments) {
    const WorkerOptions options{.history = arguments.at(1),
                                .url = arguments.at(2),
                                .who = arguments.at(3),
                                .workers = std::stoi(arguments.at(4)),
                                .seed = std::stoull(arguments.at(5)),
                                .workloads = {arguments.begin() + 6, arguments.end()}};
    Worker worker{options};
    for (const std::string& name : options.workloads) {
        Workload::all().at(name)->start(worker);
    }
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
}

} // namespace latchkey::torture
