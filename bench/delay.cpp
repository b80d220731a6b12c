// Replies get all of the delay. Clients only hear of each other through the server, so they cannot
// tell that from half in each direction, and it takes half the timers.

#include "delay.hpp"

#include "testing/posix.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace bench {
namespace {

using latchkey::testing::checked;
using latchkey::testing::Descriptor;

class Relay {
public:
    Relay(int listener, std::uint16_t port, std::chrono::nanoseconds delay)
        : listener_{listener}, port_{port}, delay_{delay} {
        watch(listener_);
    }

    void step() {
        timespec timeout{};
        if (!parcels_.empty()) {
            const auto left = std::max(parcels_.front().due - now(), {}).count();
            timeout = {.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
        }
        std::array<epoll_event, 64> events{};
        const int count = epoll_pwait2(poller_.get(), events.data(), events.size(),
                                       parcels_.empty() ? nullptr : &timeout, nullptr);
        checked(count < 0 && errno == EINTR ? 0 : count, "wait for sockets");
        for (const epoll_event& event :
             std::span{events.begin(), events.begin() + std::max(count, 0)}) {
            event.data.fd == listener_ ? admit() : forward(event.data.fd);
        }
        for (; !parcels_.empty() && parcels_.front().due <= now(); parcels_.pop_front()) {
            deliver(*parcels_.front().to, parcels_.front().bytes);
        }
    }

private:
    using Socket = std::shared_ptr<Descriptor>;

    struct Route {
        Socket from;
        Socket to;
        bool delayed;
    };

    struct Parcel {
        std::chrono::nanoseconds due;
        Socket to;
        std::string bytes;
    };

    static std::chrono::nanoseconds now() {
        return std::chrono::steady_clock::now().time_since_epoch();
    }

    /// No bytes stand for the end of the stream.
    static void deliver(const Descriptor& to, std::string_view bytes) {
        if (bytes.empty() || send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) {
            shutdown(to.get(), SHUT_WR);
        }
    }

    void watch(int socket) const {
        epoll_event event{.events = EPOLLIN, .data = {.fd = socket}};
        checked(epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket, &event), "watch a socket");
    }

    void admit() {
        const auto client =
            std::make_shared<Descriptor>(checked(accept(listener_, nullptr, nullptr), "accept"));
        const auto server =
            std::make_shared<Descriptor>(checked(socket(AF_INET, SOCK_STREAM, 0), "open a socket"));
        const sockaddr_in address{AF_INET, htons(port_), {htonl(INADDR_LOOPBACK)}, {}};
        checked(connect(server->get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
                "reach the server");
        for (const Route& route : {Route{client, server, false}, Route{server, client, true}}) {
            const int on = 1;
            setsockopt(route.from->get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
            watch(route.from->get());
            routes_.emplace(route.from->get(), route);
        }
    }

    void forward(int socket) {
        const Route& route = routes_.at(socket);
        const ssize_t size = std::max<ssize_t>(read(socket, buffer_.data(), buffer_.size()), 0);
        const std::string_view bytes{buffer_.data(), static_cast<std::size_t>(size)};
        if (route.delayed) {
            parcels_.push_back({now() + delay_, route.to, std::string{bytes}});
        } else {
            deliver(*route.to, bytes);
        }
        if (bytes.empty()) {
            epoll_ctl(poller_.get(), EPOLL_CTL_DEL, socket, nullptr);
            routes_.erase(socket);
        }
    }

    int listener_;
    std::uint16_t port_;
    std::chrono::nanoseconds delay_;
    Descriptor poller_{checked(epoll_create1(0), "create a poller")};
    std::map<int, Route> routes_;
    /// In the order in which they are due.
    std::deque<Parcel> parcels_;
    std::array<char, 65536> buffer_{};
};

} // namespace

void relay_with_delay(int listener, std::uint16_t port, std::chrono::nanoseconds delay) {
    prctl(PR_SET_TIMERSLACK, 1);
    for (Relay relay{listener, port, delay};;) {
        relay.step();
    }
}

} // namespace bench
