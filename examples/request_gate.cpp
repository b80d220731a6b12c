// Separate servers each hold a request until three have come. The last to arrive does the finishing
// step, and then all answer. The coordinator can call it off.

#include "process.hpp"

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <iostream>
#include <string>
#include <thread>

using namespace std::chrono_literals;

namespace {

enum Outcome : unsigned char { answered, finished_and_answered, timed_out, called_off };

void open_gate(const std::string& name) {
    const auto client = latchkey::Client::from_environment();
    // It serves once, and expires after a minute in which nobody comes or waits.
    client.barrier(name, 3, {.once = true, .ttl = 1min}).create();
}

void call_off_once_someone_waits(const std::string& name) {
    const auto gate = latchkey::Client::from_environment().barrier(name);
    while (gate.waiting() == 0) {
        std::this_thread::sleep_for(10ms);
    }
    gate.cancel();
}

Outcome serve_request(const std::string& name) {
    Outcome outcome = answered;
    const auto finish = [&] {
        std::cout << name << ": all three are here, so this server places the order\n";
        outcome = finished_and_answered;
    };
    // A server joins by name alone: how many to wait for is the coordinator's business.
    const auto gate = latchkey::Client::from_environment().barrier(name, {.action = finish});
    try {
        if (!gate.arrive_and_wait_for(30s)) {
            return timed_out;
        }
    } catch (const latchkey::Broken& broken) {
        std::cout << broken.what() << '\n';
        return called_off;
    }
    std::cout << name << ": answering\n";
    return outcome;
}

} // namespace

int main() {
    const auto first_order = [] { return serve_request("group-order/1"); };
    open_gate("group-order/1");
    Process a{first_order};
    Process b{first_order};
    Process c{first_order};
    const bool one_finished = a.join() + b.join() + c.join() == finished_and_answered;

    open_gate("group-order/2");
    Process alone{[] { return serve_request("group-order/2"); }};
    call_off_once_someone_waits("group-order/2");

    return one_finished && alone.join() == called_off ? 0 : 1;
}
