#pragma once

#include <latchkey/latchkey.hpp>

#include <future>
#include <stdexcept>
#include <string>

inline void expect(bool condition, const char* what) {
    if (!condition) {
        throw std::logic_error{std::string{"expected that "} + what};
    }
}

inline void run_lock_and_barrier(const std::string& url) {
    const latchkey::Client one{url};
    const latchkey::Client another{url};

    latchkey::Lease lease = one.mutex("orders").acquire();
    expect(!another.mutex("orders").try_acquire(), "a held lock is busy");
    expect(lease.release(), "the lease lasted");
    expect(another.mutex("orders").acquire().token() > lease.token(), "tokens rise");

    auto theirs = std::async(std::launch::async,
                             [&] { return another.barrier("step", 2).arrive_and_wait(); });
    const latchkey::Arrival ours = one.barrier("step", 2).arrive_and_wait();
    expect(ours.index + theirs.get().index == 1, "two parties have two indexes");

    one.barrier("step", 2).cancel();
    try {
        another.barrier("step", 2).arrive_and_wait();
        expect(false, "a cancelled barrier throws");
    } catch (const latchkey::Broken&) { // its type has come across the library's boundary
    }
}
