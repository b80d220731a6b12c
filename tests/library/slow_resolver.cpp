// Preloaded, this makes each look-up of a name but the first take longer than a client gives to one
// attempt at reconnecting.

#include <dlfcn.h>
#include <netdb.h>

#include <atomic>
#include <chrono>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int getaddrinfo(const char* host, const char* port, const addrinfo* hints,
                           addrinfo** found) {
    static std::atomic<bool> has_been_asked = false;
    if (has_been_asked.exchange(true)) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1500});
    }
    const auto real = reinterpret_cast<decltype(&getaddrinfo)>(::dlsym(RTLD_NEXT, "getaddrinfo"));
    return real(host, port, hints, found);
}
