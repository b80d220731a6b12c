#include "testing/posix.hpp"

#include <latchkey/errors.hpp>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace latchkey::testing {

int checked(int result, const char* action) {
    if (result < 0) {
        const auto cause = std::generic_category().message(errno);
        throw Error{std::string{"cannot "} + action + ": " + cause};
    }
    return result;
}

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        ::close(number_);
    }
}

std::pair<Descriptor, Descriptor> socket_pair() {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "open sockets");
    return {Descriptor{ends[0]}, Descriptor{ends[1]}};
}

ReservedPort::ReservedPort()
    : socket{checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket")} {
    const int on = 1;
    checked(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "share a port");
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    checked(::bind(socket.get(), generic, size), "reserve a loopback port");
    checked(::getsockname(socket.get(), generic, &size), "read the reserved port");
    number = ntohs(address.sin_port);
}

std::vector<char*> exec_array(std::vector<std::string>& words) {
    std::vector<char*> array;
    array.reserve(words.size() + 1);
    for (auto& word : words) {
        array.push_back(word.data());
    }
    array.push_back(nullptr);
    return array;
}

} // namespace latchkey::testing
