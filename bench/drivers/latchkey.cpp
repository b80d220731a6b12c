#include "driver.hpp"

#include <latchkey/client.hpp>

#include <optional>
#include <utility>

namespace bench {
namespace {

class LatchkeySession final : public Session {
public:
    explicit LatchkeySession(latchkey::Client client) : client_{std::move(client)} {}

    void acquire(const std::string& name, int permits) override {
        if (permits > 1) {
            if (!semaphore_ || semaphore_->name() != name) {
                semaphore_ = client_.semaphore(name, permits);
            }
            permit_ = semaphore_->acquire();
            return;
        }
        if (!mutex_ || mutex_->name() != name) {
            mutex_ = client_.mutex(name);
        }
        mutex_->lock();
    }

    void release() override {
        if (permit_) {
            permit_.reset();
        } else {
            mutex_->unlock();
        }
    }

    void arm(const std::string& name) override { client_.latch(name, 1).create(); }
    void count_down(const std::string& name) override { client_.latch(name).count_down(); }
    void wait(const std::string& name) override { client_.latch(name).wait(); }

    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        if (!barrier_) {
            barrier_ = client_.barrier(name, parties);
        }
        barrier_->arrive_and_wait();
    }

private:
    latchkey::Client client_;
    std::optional<latchkey::Mutex> mutex_;
    std::optional<latchkey::Semaphore> semaphore_;
    std::optional<latchkey::Lease> permit_;
    std::optional<latchkey::Barrier> barrier_;
};

} // namespace

SessionFactory connect_latchkey(const Endpoint& server) {
    const latchkey::Client client{server.url};
    client.ping();
    return [client] { return std::make_unique<LatchkeySession>(client); };
}

} // namespace bench
