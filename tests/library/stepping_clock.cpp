// Preloaded, this has a program read the wall clock an hour ahead of the kernel's. Each wait until
// a time on that clock then goes as if the clock had been set back an hour just after it began.
// libfaketime cannot do so, as it corrects the deadline.

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
    if (result == 0 && clock == CLOCK_REALTIME) {
        time->tv_sec += 3600;
    }
    return result;
}
