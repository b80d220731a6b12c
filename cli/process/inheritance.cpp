#include "process/inheritance.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <string_view>

namespace latchkey::cli {
namespace {

/// A closed standard stream would lend its number to a socket, which would then get our messages.
/// The stand-in refuses writes, and the command finds the stream closed as we did.
void reserve_standard_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(stream, F_GETFD) < 0) {
            ::open("/dev/null", O_RDONLY | O_CLOEXEC);
        }
    }
}

std::vector<int> open_descriptors() {
    std::vector<int> found{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    DIR* const directory = ::opendir("/proc/self/fd");
    if (directory == nullptr) {
        return found;
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone
    while (const dirent* const entry = ::readdir(directory)) {
        const std::string_view name{static_cast<const char*>(entry->d_name)};
        int number = 0;
        std::from_chars(name.begin(), name.end(), number);
        if (number > STDERR_FILENO && number != ::dirfd(directory)) {
            found.push_back(number);
        }
    }
    ::closedir(directory);
    return found;
}

Inheritance record() {
    reserve_standard_streams();
    Inheritance found{.descriptors = open_descriptors()};
    ::pthread_sigmask(SIG_SETMASK, nullptr, &found.blocked_signals);
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action{};
        if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) {
            ::sigaddset(&found.ignored_signals, signal);
        }
    }
    return found;
}

} // namespace

const Inheritance& inheritance() {
    static const Inheritance recorded = record();
    return recorded;
}

} // namespace latchkey::cli
