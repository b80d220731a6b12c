#pragma once

#include "common.hpp"
#include "histogram.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <system_error>

namespace bench {

/// An array that forked processes share.
template <class T>
class Shared : public std::span<T> {
public:
    explicit Shared(std::size_t count) : std::span<T>{map(count), count} {
        std::uninitialized_value_construct(this->begin(), this->end());
    }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;
    ~Shared() { munmap(this->data(), this->size_bytes()); }

private:
    static T* map(std::size_t count) {
        void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) {
            throw std::system_error{errno, std::generic_category(), "mmap"};
        }
        return static_cast<T*>(memory);
    }
};

/// A barrier for threads of several processes that does not involve the server.
class Rendezvous {
public:
    void expect(std::size_t threads) {
        pthread_barrierattr_t attributes;
        pthread_barrierattr_init(&attributes);
        pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_barrier_init(&barrier_, &attributes, static_cast<unsigned>(threads));
        pthread_barrierattr_destroy(&attributes);
    }
    void meet() { pthread_barrier_wait(&barrier_); }

private:
    pthread_barrier_t barrier_{};
};

/// What one thread has done.
struct alignas(64) Tally {
    std::atomic<std::uint64_t> operations;
    /// When it last came out of a latch.
    std::atomic<Clock::time_point> woke;
    Histogram waits;
};

enum class Phase : std::uint8_t { warming_up, measuring, ending };

/// What all processes of a run see.
struct Scoreboard {
    Rendezvous everyone;
    std::atomic<Phase> phase;
    /// Times that a lock let in too many, or a barrier or latch opened early.
    std::atomic<std::uint64_t> violations;
    /// Of the largest process.
    std::atomic<long> peak_kibibytes;

    /// Holders at this moment, arrivals so far, or count-downs so far.
    alignas(64) std::atomic<std::int64_t> witness;
    /// Holders at this moment, where there are several names.
    std::array<std::atomic<std::int64_t>, 8> witnesses;
    /// Threads that go in rounds all have to stop after the same one.
    std::atomic<std::int64_t> last_round{std::numeric_limits<std::int64_t>::max()};
};

} // namespace bench
