#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace latchkey::engine {

/// Starts a thread that takes none of the program's signals.
template <class Function>
[[nodiscard]] std::thread start_thread(const char* name, Function function) {
    class SignalsBlocked {
    public:
        SignalsBlocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before_);
        }
        SignalsBlocked(const SignalsBlocked&) = delete;
        SignalsBlocked& operator=(const SignalsBlocked&) = delete;
        ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

    private:
        sigset_t before_{};
    };

    const SignalsBlocked inherited_by_the_thread;
    return std::thread{[name, run = std::move(function)]() mutable {
        pthread_setname_np(pthread_self(), name);
        run();
    }};
}

} // namespace latchkey::engine
