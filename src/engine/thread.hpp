#pragma once

#include "redis/signals_blocked.hpp"

#include <pthread.h>

#include <thread>
#include <utility>

namespace latchkey::engine {

/// Starts a thread that takes none of the program's signals.
template <class Function>
[[nodiscard]] std::thread start_thread(const char* name, Function function) {
    const redis::SignalsBlocked inherited_by_the_thread;
    return std::thread{[name, run = std::move(function)]() mutable {
        pthread_setname_np(pthread_self(), name);
        run();
    }};
}

} // namespace latchkey::engine
