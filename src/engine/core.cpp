#include "engine/core.hpp"

#include <latchkey/client.hpp>

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>

namespace latchkey::engine {
namespace {

/// Every engine of the process. It is never destroyed, so clients in static storage can end late.
struct Process {
    std::mutex mutex;
    std::list<Engine> engines;
    /// How many have been taken out to end. A callback thread can do that while the program exits.
    int ending = 0;
    std::condition_variable ended;
    /// The parent's engines. Their threads are gone and their locks stay taken.
    std::list<Engine> inherited;
    std::list<redis::Loop::Guard> held_for_fork;
    std::list<redis::Loop::Guard> held_for_ever;

    static Process& instance();
    static inline std::atomic<bool> exists = false;
};

void before_fork() {
    Process& process = Process::instance();
    process.mutex.lock();
    for (Engine& engine : process.engines) {
        process.held_for_fork.emplace_back(engine.loop());
    }
}

void after_fork_in_parent() {
    Process& process = Process::instance();
    process.held_for_fork.clear();
    process.mutex.unlock();
}

void after_fork_in_child() {
    Process& process = Process::instance();
    for (Engine& engine : process.engines) {
        engine.mark_inherited();
    }
    process.ending = 0;
    process.inherited.splice(process.inherited.end(), process.engines);
    process.held_for_ever.splice(process.held_for_ever.end(), process.held_for_fork);
    process.mutex.unlock();
}

void drain_all(Process& process) {
    for (Engine& engine : process.engines) {
        engine.drain();
    }
}

void at_exit() {
    Process& process = Process::instance();
    std::unique_lock lock{process.mutex};
    drain_all(process);
    for (const Engine& engine : process.engines) {
        engine.flush_events();
    }
    process.ended.wait(lock, [&] { return process.ending == 0; });
}

/// Static objects that are older than the first engine end after `at_exit`, and may hold leases.
[[gnu::destructor(101)]] void after_static_objects() {
    if (Process::exists) {
        Process& process = Process::instance();
        const std::scoped_lock lock{process.mutex};
        drain_all(process);
    }
}

Process& Process::instance() {
    static Process* const process = [] {
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
        static_cast<void>(std::atexit(at_exit));
        exists = true;
        return new Process;
    }();
    return *process;
}

} // namespace

Core::Core(const ClientOptions& options)
    : settings_{std::make_shared<const redis::Settings>(redis::read_settings(options))} {}

Core::~Core() {
    const Engine* const own = engine_;
    if (own == nullptr || own->inherited()) {
        return;
    }
    const std::future<void> absence = presence_->get_future();
    presence_.reset();
    absence.wait();

    Process& process = Process::instance();
    std::list<Engine> ending;
    std::unique_lock lock{process.mutex};
    ending.splice(ending.end(), process.engines,
                  std::ranges::find(process.engines, own, [](Engine& each) { return &each; }));
    ++process.ending;
    lock.unlock();

    ending.front().drain();
    ending.clear();

    lock.lock();
    --process.ending;
    process.ended.notify_all();
}

const std::shared_ptr<Core>& Core::of(const Client& client) noexcept {
    return client.core_;
}

Engine& Core::engine() {
    const auto usable = [](const Engine* engine) {
        return engine != nullptr && !engine->inherited();
    };
    if (!usable(engine_)) {
        Process& process = Process::instance();
        const std::scoped_lock lock{process.mutex};
        if (!usable(engine_)) {
            presence_ = std::make_shared<std::promise<void>>();
            engine_ = &process.engines.emplace_back(settings_, presence_);
        }
    }
    return *engine_;
}

} // namespace latchkey::engine
