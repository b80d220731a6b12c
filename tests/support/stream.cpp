#include "support/stream.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

namespace latchkey::test {

using testing::Descriptor;

Stream::Stream(Descriptor socket) : socket_{std::move(socket)} {
    const int on = 1;
    ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Stream Stream::connect(std::uint16_t port) {
    Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
        return {};
    }
    return Stream{std::move(socket)};
}

std::string Stream::receive() {
    if (!is_open()) {
        return {};
    }
    std::array<char, 65536> buffer;
    const auto size = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size > 0) {
        return {buffer.data(), static_cast<std::size_t>(size)};
    }
    if (size == 0 || errno != EAGAIN) {
        close();
    }
    return {};
}

void Stream::send_at(Clock::time_point due, std::string bytes) {
    if (is_open()) {
        unsent_.push_back({due, std::move(bytes)});
    }
}

void Stream::flush() {
    congested_ = false;
    while (next_due() <= Clock::now()) {
        auto& bytes = unsent_.front().bytes;
        const auto size =
            ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size >= 0) {
            bytes.erase(0, static_cast<std::size_t>(size));
            if (bytes.empty()) {
                unsent_.pop_front();
            }
        } else if (errno == EAGAIN) {
            congested_ = true;
        } else {
            unsent_.clear(); // `receive` closes it, once it has read what the peer sent last
        }
    }
}

void Stream::close() {
    // Closing would not be enough while a poll or a forked child refers to the socket.
    ::shutdown(socket_.get(), SHUT_RDWR);
    *this = {};
}

pollfd Stream::interest() const {
    return {socket_.get(), static_cast<short>(congested_ ? POLLIN | POLLOUT : POLLIN), 0};
}

Stream::Clock::time_point Stream::next_due() const {
    return congested_ || unsent_.empty() ? Clock::time_point::max() : unsent_.front().due;
}

Listener::Listener() {
    testing::checked(::fcntl(port_.socket.get(), F_SETFL, O_NONBLOCK), "set up a listener");
    testing::checked(::listen(port_.socket.get(), SOMAXCONN), "listen");
}

Stream Listener::accept() const {
    Descriptor socket{::accept4(port_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    return socket ? Stream{std::move(socket)} : Stream{};
}

} // namespace latchkey::test
