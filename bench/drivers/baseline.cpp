// The least that anyone could write. It has no renewal, fencing, fairness or fault handling.

#include "connection.hpp"
#include "driver.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace bench {
namespace {

constexpr std::string_view compare_and_delete =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

// Readers are counted below zero, in the key that a writer sets to its id.
constexpr std::string_view enter_as_reader =
    "if tonumber(redis.call('GET', KEYS[1]) or 0) > 0 then return 0 end "
    "return redis.call('DECR', KEYS[1])";
constexpr std::string_view leave_as_reader =
    "if redis.call('INCR', KEYS[1]) == 0 then redis.call('DEL', KEYS[1]) end return 0";

void pause() {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
}

class BaselineSession final : public Session {
public:
    explicit BaselineSession(int port)
        : redis_{port}, release_script_{load(compare_and_delete)},
          enter_script_{load(enter_as_reader)}, leave_script_{load(leave_as_reader)},
          slot_{redis_.call({"CLIENT", "ID"}).number}, owner_{std::to_string(slot_)} {}

    /// A semaphore is a lock for each permit. Trying one at a time is faster than trying them all,
    /// even in one script, because the retries are what keeps the server busy.
    void acquire(const std::string& name, int permits) override {
        while (true) {
            std::string key = permits == 1 ? name : name + '/' + std::to_string(slot_ % permits);
            if (redis_.call({"SET", key, owner_, "NX", "PX", "15000"}).text == "OK") {
                held_.push_back(std::move(key));
                return;
            }
            ++slot_;
            pause();
        }
    }

    void acquire_shared(const std::string& name) override {
        while (redis_.call({"EVALSHA", enter_script_, "1", name}).number == 0) {
            pause();
        }
        held_.push_back(name);
        reading_ = true;
    }

    void acquire_all(std::vector<std::string> names) override {
        std::ranges::sort(names);
        for (const std::string& name : names) {
            acquire(name, 1);
        }
    }

    void release() override {
        const std::string& script =
            std::exchange(reading_, false) ? leave_script_ : release_script_;
        for (const std::string& key : held_) {
            redis_.call({"EVALSHA", script, "1", key, owner_});
        }
        held_.clear();
    }

    void arm(const std::string& name) override { redis_.call({"SET", name, "1"}); }
    void count_down(const std::string& name) override { redis_.call({"DECR", name}); }
    void wait(const std::string& name) override { poll(name, read(name), 0); }

    /// The counter is never reset, so a round costs nothing but its arrivals and reads.
    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        round_end_ -= parties;
        poll(name, redis_.call({"DECR", name}).number, round_end_);
    }

private:
    std::string load(std::string_view script) {
        return redis_.call({"SCRIPT", "LOAD", script}).text;
    }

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
    std::string enter_script_;
    std::string leave_script_;
    std::int64_t slot_;
    std::string owner_;
    std::vector<std::string> held_;
    bool reading_ = false;
    std::int64_t round_end_ = 0;
};

} // namespace

SessionFactory connect_baseline(const Endpoint& server) {
    return [port = server.port] { return std::make_unique<BaselineSession>(port); };
}

} // namespace bench
