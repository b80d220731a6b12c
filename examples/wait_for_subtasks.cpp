// A main process waits on a latch until each of its subtasks has reported.

#include "process.hpp"

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <iostream>
#include <list>
#include <string>
#include <thread>

using namespace std::chrono_literals;

namespace {

constexpr int shards = 3;

latchkey::Latch import_latch(const std::string& run) {
    // Whoever uses it first creates it, so it does not matter who starts first.
    return latchkey::Client::from_environment().latch("import/" + run, shards);
}

int import_shard(const std::string& run, int shard) {
    std::this_thread::sleep_for(shard * 100ms);
    std::cout << "shard " << shard << " is imported" << '\n' << std::flush;
    // An id counts once, so a subtask that is restarted cannot open the latch early.
    return import_latch(run).count_down_once("shard-" + std::to_string(shard)) ? 0 : 1;
}

} // namespace

int main() {
    // A latch serves once, so each run has a name of its own.
    const auto run = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    std::list<Process> subtasks;
    for (int shard = 1; shard <= shards; ++shard) {
        subtasks.emplace_back([&] { return import_shard(run, shard); });
    }

    const latchkey::Latch done = import_latch(run);
    if (!done.wait_for(30s)) {
        std::cout << "gave up with " << done.count() << " shards to go\n";
        return 1;
    }
    const bool complete = done.count() == 0;
    std::cout << "all shards are in\n";

    int failures = 0;
    for (Process& subtask : subtasks) {
        failures += subtask.join();
    }
    return complete && failures == 0 ? 0 : 1;
}
