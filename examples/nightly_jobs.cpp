// Three replicas of a service have the same nightly jobs and the same poll. Each tick runs on one
// of them, is retried when it fails, and ends in a recovery when the retries are spent. The jobs
// themselves know nothing of locks.

#include "process.hpp"

#include <latchkey/latchkey.hpp>

#include <chrono>
#include <iostream>
#include <list>
#include <stdexcept>
#include <string>

using namespace std::chrono_literals;

namespace {

constexpr int replicas = 3;

void say(const std::string& text) {
    std::cout << "replica " + std::to_string(getpid()) + ": " + text + "\n" << std::flush;
}

void sync_accounts(const latchkey::Run& run) {
    say("syncing accounts, attempt " + std::to_string(run.attempt));
    throw std::runtime_error{"the partner's API is down"};
}

int serve(const std::string& service) {
    const auto client = latchkey::Client::from_environment();
    const auto paged = client.latch(service + "/paged", 1);
    const auto page_on_call = [&](const latchkey::Run& run, const std::exception_ptr& error) {
        try {
            std::rethrow_exception(error);
        } catch (const std::exception& last) {
            say("paging the on-call about " + run.job + ": " + last.what());
        }
        paged.count_down();
    };
    const latchkey::JobOptions nightly{
        .retry = {.attempts = 3, .delay = 200ms}, .timeout = 1h, .recover = page_on_call};
    const auto in_seoul = [](const char* time) { return latchkey::Cron{time, "Asia/Seoul"}; };

    latchkey::Scheduler jobs{client};
    jobs.add(service + "/accounts", in_seoul("0 30 01 * * ?"), sync_accounts, nightly);
    jobs.add(service + "/invoices", in_seoul("0 00 02 * * ?"), [] { say("invoicing"); }, nightly);
    jobs.add(service + "/reports", in_seoul("0 20 02 * * ?"), [] { say("reporting"); }, nightly);
    jobs.add(service + "/clean-up", in_seoul("0 50 02 * * ?"), [] { say("cleaning"); }, nightly);
    jobs.add(service + "/poll", latchkey::FixedDelay{60s}, [] { say("polling"); });

    // A real service would serve now. This one does not wait for 01:30, and ends with the page.
    client.call_once(service + "/start", [&] { jobs.trigger(service + "/accounts"); },
                     {.keep = 1h});
    return paged.wait_for(30s) ? 0 : 1;
}

} // namespace

int main() {
    const auto service =
        "billing-" + std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    std::list<Process> processes;
    for (int replica = 0; replica < replicas; ++replica) {
        processes.emplace_back([&] { return serve(service); });
    }
    int failures = 0;
    for (Process& process : processes) {
        failures += process.join();
    }

    const latchkey::Scheduler jobs{latchkey::Client::from_environment()};
    const auto accounts = jobs.history(service + "/accounts");
    const bool recovered_once = accounts.size() == 4 && accounts.back().recovery;
    const bool polled_once = jobs.history(service + "/poll").size() == 1;
    return failures == 0 && recovered_once && polled_once ? 0 : 1;
}
