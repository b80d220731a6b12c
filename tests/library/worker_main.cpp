// Usage: test_worker URL LEASE. Carries out one order for each line of input, and answers each with
// one line. An exception ends it.

#include "library/exclusive.hpp"
#include "support/background.hpp"
#include "testing/posix.hpp"

#include <latchkey/latchkey.hpp>
#include <latchkey/testing/server.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>

namespace latchkey::test {
namespace {

template <class Value = std::string>
Value next(std::istream& words) {
    Value value{};
    words >> value;
    return value;
}

std::string yes_or_no(bool answer) {
    return answer ? "yes" : "no";
}

std::string count_attempts() {
    int attempts = 0;
    return retry(
        {.attempts = 3, .delay = std::chrono::milliseconds{10}},
        [&]() -> std::string { throw std::runtime_error{"attempt " + std::to_string(++attempts)}; },
        [&](const std::exception_ptr&) { return std::to_string(attempts); });
}

/// Any other thread that takes the signal ends the process.
std::string await_own_signal() {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    ::kill(::getpid(), SIGTERM);
    int taken = 0;
    return yes_or_no(sigwait(&wanted, &taken) == 0);
}

Lease static_lease;

class Orders {
public:
    Orders(const std::string& url, Duration lease) : client_{url}, length_{lease} {}

    std::string carry_out(const std::string& line) {
        words_ = std::istringstream{line};
        return actions_.at(next(words_))();
    }

private:
    Exclusive lock(bool fair = false) {
        return {next(words_), client_, "orders", {.lease = length_, .fair = fair}};
    }

    std::string keep(Lease lease) {
        lease_ = std::move(lease);
        return std::to_string(lease_.token());
    }

    std::string arrive(BarrierAction action = {}) {
        const auto parties = next<int>(words_);
        const auto arrival =
            client_.barrier("step", parties, {.action = std::move(action), .lease = length_})
                .arrive_and_wait({.id = next(words_)});
        return std::to_string(arrival.generation) + " " + std::to_string(arrival.index);
    }

    /// Adds to the number in a file, with nothing but the lock to keep updates apart.
    std::string increment() {
        const auto guard = lock();
        const auto threads = next<int>(words_);
        const auto times = next<int>(words_);
        std::string path;
        std::getline(words_ >> std::ws, path);
        const testing::Descriptor file{::open(path.c_str(), O_RDWR | O_CREAT, 0600)};
        in_parallel(threads, [&](int) {
            for (int round = 0; round < times; ++round) {
                const auto lease = guard.acquire();
                int count = 0;
                testing::checked(static_cast<int>(::pread(file.get(), &count, sizeof count, 0)),
                                 "read the counter");
                std::this_thread::yield();
                ++count;
                testing::checked(static_cast<int>(::pwrite(file.get(), &count, sizeof count, 0)),
                                 "write the counter");
            }
        });
        return "done";
    }

    [[noreturn]] static void announce_and_hang() {
        std::cout << "acting\n" << std::flush;
        for (;;) {
            ::pause();
        }
    }

    Client client_;
    Duration length_;
    Lease lease_;
    std::optional<testing::Server> server_;
    std::istringstream words_;

    std::map<std::string, std::function<std::string()>> actions_{
        {"time",
         [] {
             return std::to_string(
                 std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
         }},
        {"await_own_signal", await_own_signal},
        {"retry", count_attempts},
        {"acquire", [this] { return keep(lock().acquire()); }},
        {"acquire_fairly", [this] { return keep(lock(true).acquire()); }},
        {"acquire_within_lease",
         [this] { return yes_or_no(lock().try_acquire_for(length_).has_value()); }},
        {"take_permit",
         [this] {
             return keep(
                 client_.semaphore("pool", next<int>(words_), {.lease = length_}).acquire());
         }},
        {"valid", [this] { return yes_or_no(lease_.valid()); }},
        {"told_of_loss", [this] { return yes_or_no(lease_.stop_token().stop_requested()); }},
        {"release", [this] { return yes_or_no(lease_.release()); }},
        {"drop_and_exit",
         [this]() -> std::string {
             lease_ = {};
             std::exit(0); // NOLINT(concurrency-mt-unsafe): skips the client's destructor
         }},
        {"move_to_static_storage",
         [this] {
             static_lease = std::move(lease_);
             return "done";
         }},
        {"increment", [this] { return increment(); }},
        {"arrive", [this] { return arrive(); }},
        {"arrive_and_hang_in_action", [this] { return arrive(announce_and_hang); }},
        {"count_down",
         [this] {
             client_.latch("import", next<int>(words_), {.keep = length_, .ttl = length_})
                 .count_down();
             return "done";
         }},
        {"wait", [this] { return yes_or_no(client_.latch("import").wait_for(patience)); }},
        {"start_server", [this] { return server_.emplace().socket_path(); }},
        {"server_port", [this] { return std::to_string(server_->port()); }},
    };
};

} // namespace
} // namespace latchkey::test

int main(int /*count*/, char** arguments) {
    latchkey::test::Orders orders{arguments[1], latchkey::parse_duration(arguments[2])};
    for (std::string line; std::getline(std::cin, line);) {
        std::cout << orders.carry_out(line) << '\n' << std::flush;
    }
}
