#include "driver.hpp"

#include <latchkey/client.hpp>

#include <future>
#include <optional>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

/// A handle is made anew only when the name changes.
template <class Handle, class Make>
const Handle& cached(std::optional<Handle>& handle, const std::string& name, Make make) {
    if (!handle || handle->name() != name) {
        handle = make();
    }
    return *handle;
}

class LatchkeySession : public Session {
public:
    explicit LatchkeySession(latchkey::Client client) : client_{std::move(client)} {}

    void acquire(const std::string& name, int permits) override {
        if (permits > 1) {
            lease_ = semaphore(name, permits).acquire();
        } else {
            lock(mutex(name));
        }
    }

    void acquire_shared(const std::string& name) override { lock(reader(name)); }

    void acquire_all(std::vector<std::string> names) override {
        lease_ = client_.multi_lock(names).acquire();
    }

    void release() override {
        if (locked_ != nullptr) {
            std::exchange(locked_, nullptr)->unlock();
        } else {
            lease_ = {};
        }
    }

    void arm(const std::string& name) override { client_.latch(name, 1).create(); }
    void count_down(const std::string& name) override { client_.latch(name).count_down(); }
    void wait(const std::string& name) override { client_.latch(name).wait(); }

    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        barrier(name, parties).arrive_and_wait();
    }

protected:
    [[nodiscard]] const latchkey::Client& client() const { return client_; }

    const latchkey::Mutex& mutex(const std::string& name) {
        return cached(mutex_, name, [&] { return client_.mutex(name); });
    }
    const latchkey::Mutex& reader(const std::string& name) {
        return cached(reader_, name, [&] { return client_.shared_mutex(name).shared_side(); });
    }
    const latchkey::Semaphore& semaphore(const std::string& name, int permits) {
        return cached(semaphore_, name, [&] { return client_.semaphore(name, permits); });
    }
    const latchkey::Barrier& barrier(const std::string& name, std::int64_t parties) {
        return cached(barrier_, name, [&] { return client_.barrier(name, parties); });
    }

    /// These two last until `release`.
    void keep(latchkey::Lease lease) { lease_ = std::move(lease); }
    void lock(const latchkey::Lockable& lockable) {
        lockable.lock();
        locked_ = &lockable;
    }

private:
    latchkey::Client client_;
    std::optional<latchkey::Mutex> mutex_;
    std::optional<latchkey::Mutex> reader_;
    std::optional<latchkey::Semaphore> semaphore_;
    std::optional<latchkey::Barrier> barrier_;
    const latchkey::Lockable* locked_ = nullptr;
    latchkey::Lease lease_;
};

class ConfirmedSession final : public LatchkeySession {
public:
    using LatchkeySession::LatchkeySession;

    void acquire(const std::string& name, int /*permits*/) override {
        held_ = mutex(name).acquire();
    }
    void release() override {
        if (!held_.release()) {
            throw std::runtime_error{"a lease was lost"};
        }
    }

private:
    latchkey::Lease held_;
};

class AsyncSession final : public LatchkeySession {
public:
    using LatchkeySession::LatchkeySession;

    void acquire(const std::string& name, int permits) override {
        keep(await(permits > 1 ? semaphore(name, permits).async_acquire()
                               : mutex(name).async_acquire()));
    }
    void acquire_shared(const std::string& name) override {
        keep(await(reader(name).async_acquire()));
    }
    void acquire_all(std::vector<std::string> names) override {
        keep(await(client().multi_lock(names).async_acquire()));
    }
    void wait(const std::string& name) override { await(client().latch(name).async_wait()); }
    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        await(barrier(name, parties).async_arrive_and_wait());
    }

private:
    template <class Value>
    static Value await(latchkey::Operation<Value> operation) {
        std::promise<latchkey::Result<Value>> promise;
        auto future = promise.get_future();
        std::move(operation).start(
            [ended = std::move(promise)](latchkey::Result<Value> result) mutable {
                ended.set_value(std::move(result));
            });
        return future.get().take();
    }
};

class ElectionSession final : public LatchkeySession {
public:
    using LatchkeySession::LatchkeySession;

    void acquire(const std::string& name, int /*permits*/) override {
        leadership_ = client().election(name).campaign("candidate");
    }
    void release() override { leadership_ = {}; }

private:
    latchkey::Leadership leadership_;
};

class PhaserSession final : public LatchkeySession {
public:
    using LatchkeySession::LatchkeySession;

    void arrive_and_wait(const std::string& name, std::int64_t parties) override {
        if (!party_) {
            party_ = client().phaser(name, {.parties = parties}).join();
        }
        static_cast<void>(party_->arrive_and_wait());
    }

private:
    std::optional<latchkey::Registration> party_;
};

class RedissonSession final : public LatchkeySession {
public:
    using LatchkeySession::LatchkeySession;

    void acquire(const std::string& name, int permits) override {
        if (permits == 1) {
            lock(cached(lock_, name, [&] { return objects_.lock(name); }));
            return;
        }
        if (!counter_) {
            counter_ = objects_.semaphore(name);
            counter_->try_set_permits(permits);
        }
        counter_->acquire();
    }
    void release() override { counter_ ? counter_->release() : LatchkeySession::release(); }

    void arm(const std::string& name) override { objects_.latch(name).try_set_count(1); }
    void count_down(const std::string& name) override { objects_.latch(name).count_down(); }
    void wait(const std::string& name) override { objects_.latch(name).wait(); }

private:
    latchkey::Redisson objects_ = client().redisson();
    std::optional<latchkey::RedissonLock> lock_;
    std::optional<latchkey::RedissonSemaphore> counter_;
};

template <class Kind>
SessionFactory connect(const Endpoint& server) {
    const latchkey::Client client{server.url};
    client.ping();
    return [client] { return std::make_unique<Kind>(client); };
}

} // namespace

SessionFactory connect_latchkey(const Endpoint& server) {
    return connect<LatchkeySession>(server);
}

SessionFactory connect_confirmed(const Endpoint& server) {
    return connect<ConfirmedSession>(server);
}

SessionFactory connect_async(const Endpoint& server) {
    return connect<AsyncSession>(server);
}

SessionFactory connect_election(const Endpoint& server) {
    return connect<ElectionSession>(server);
}

SessionFactory connect_phaser(const Endpoint& server) {
    return connect<PhaserSession>(server);
}

SessionFactory connect_redisson(const Endpoint& server) {
    return connect<RedissonSession>(server);
}

} // namespace bench
