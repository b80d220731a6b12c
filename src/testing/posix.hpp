#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace latchkey::testing {

/// Returns `result`, or throws `latchkey::Error` with `errno` if it is negative.
int checked(int result, const char* action);

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) noexcept : number_{number} {}
    Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const noexcept { return number_; }
    explicit operator bool() const noexcept { return number_ >= 0; }

private:
    int number_ = -1;
};

/// Two connected sockets. Unlike a pipe, they can be written to without the risk of `SIGPIPE`.
[[nodiscard]] std::pair<Descriptor, Descriptor> socket_pair();

/// A socket bound to a free loopback port. Until it listens, a server may bind the same port by its
/// number, but the kernel hands that port to nobody who asks for a free one.
struct ReservedPort {
    ReservedPort();

    Descriptor socket;
    std::uint16_t number = 0;
};

/// The null-terminated array that `exec` takes. It points into `words`.
[[nodiscard]] std::vector<char*> exec_array(std::vector<std::string>& words);

} // namespace latchkey::testing
