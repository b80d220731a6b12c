// The least that anyone could write. It has no renewal, fencing, fairness or fault handling.

#include "connection.hpp"
#include "driver.hpp"

#include <chrono>
#include <thread>

namespace bench {
namespace {

constexpr std::string_view compare_and_delete =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

void pause() {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

class BaselineSession final : public Session {
public:
    explicit BaselineSession(int port)
        : redis_{port}, release_script_{redis_.call({"SCRIPT", "LOAD", compare_and_delete}).text},
          slot_{redis_.call({"CLIENT", "ID"}).number}, owner_{std::to_string(slot_)} {}

    /// A semaphore is a lock for each permit. Trying one at a time is faster than trying them all,
    /// even in one script, because the retries are what keeps the server busy.
    void acquire(const std::string& name, int permits) override {
        while (true) {
            held_ = permits == 1 ? name : name + '/' + std::to_string(slot_ % permits);
            if (redis_.call({"SET", held_, owner_, "NX", "PX", "15000"}).text == "OK") {
                return;
            }
            ++slot_;
            pause();
        }
    }

    void release() override { redis_.call({"EVALSHA", release_script_, "1", held_, owner_}); }

    void arm(const std::string& name) override { redis_.call({"SET", name, "1"}); }
    void count_down(const std::string& name) override { redis_.call({"DECR", name}); }
    void wait(const std::string& name) override { poll(name, read(name), 0); }

    /// The counter is never reset, so a round costs nothing but its arrivals and reads.
    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        round_end_ -= parties;
        poll(name, redis_.call({"DECR", name}).number, round_end_);
    }

private:
    std::int64_t read(const std::string& counter) {
        return std::stoll(redis_.call({"GET", counter}).text);
    }

    void poll(const std::string& counter, std::int64_t value, std::int64_t goal) {
        while (value > goal) {
            pause();
            value = read(counter);
        }
    }

    Connection redis_;
    std::string release_script_;
    std::int64_t slot_;
    std::string owner_;
    std::string held_;
    std::int64_t round_end_ = 0;
};

} // namespace

SessionFactory connect_baseline(const Endpoint& server) {
    return [port = server.port] { return std::make_unique<BaselineSession>(port); };
}

} // namespace bench
