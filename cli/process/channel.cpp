#include "process/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <type_traits>

namespace latchkey::cli {

static_assert(std::is_trivially_copyable_v<Message>, "messages travel as their bytes");

std::pair<Channel, Channel> Channel::make_pair() {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()),
            "socketpair");
    return {Channel{ends[0]}, Channel{ends[1]}};
}

void Channel::send(const Message& message) const noexcept {
    ::send(socket_.get(), &message, sizeof message, MSG_NOSIGNAL);
}

std::optional<Message> Channel::receive() const noexcept {
    Message message;
    ssize_t size = 0;
    // A peer that exits with unread messages leaves an error, which comes before its last words.
    do {
        size = ::recv(socket_.get(), &message, sizeof message, 0);
    } while (size < 0 && errno == ECONNRESET);
    if (size < 0 && errno == EAGAIN) {
        return std::nullopt;
    }
    return size > 0 ? message : message::Closed{};
}

bool Channel::has_message() const noexcept {
    pollfd watched{.fd = socket_.get(), .events = POLLIN, .revents = 0};
    return ::poll(&watched, 1, 0) > 0;
}

void Channel::wait_until_closed() const noexcept {
    pollfd watched{.fd = socket_.get(), .events = 0, .revents = 0};
    while (::poll(&watched, 1, -1) < 0) {
    }
}

} // namespace latchkey::cli
