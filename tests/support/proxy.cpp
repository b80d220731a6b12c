#include "support/proxy.hpp"

#include "support/eventually.hpp"
#include "support/stream.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace latchkey::test {
namespace {

using std::chrono::milliseconds;
using testing::checked;
using testing::Descriptor;
using Clock = Stream::Clock;

struct Treatment {
    bool discard = false;
    milliseconds delay{};
};

struct Fault {
    Link link = Link::all;
    bool refuse = false;
    Treatment requests{};
    Treatment replies{};
};

bool calls_a_script(const std::string& request) {
    return request.contains("\r\nEVAL");
}

struct Entrance {
    std::uint16_t server_port;
    Listener listener{};
};

struct Connection {
    Stream client;
    Stream server;
    /// `all` until the client has sent something telling.
    Link kind = Link::all;
    bool lost_bytes = false;

    [[nodiscard]] bool is(Link link) const { return link == Link::all || link == kind; }

    void classify(const std::string& request) {
        if (kind != Link::all) {
            return;
        }
        if (calls_a_script(request)) {
            kind = Link::commands;
        } else if (request.contains("SUBSCRIBE\r\n")) {
            kind = Link::wakeups;
        }
    }

    void close() {
        client.close();
        server.close();
    }
};

} // namespace

struct Proxy::State {
    std::vector<Entrance> entrances;
    Descriptor wake{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "open an eventfd")};
    std::atomic<std::size_t> accepted = 0;
    std::atomic<std::size_t> requests = 0;
    std::atomic<std::size_t> script_requests = 0;
    std::atomic<std::size_t> discarded = 0;

    std::mutex mutex;
    std::list<Connection> connections;
    Fault fault;
    std::string drop_from;
    bool strand_next = false;
    Stream stranded;

    std::jthread thread;

    void run(const std::stop_token& stop) {
        const std::stop_callback on_stop{stop, [this] { ::eventfd_write(wake.get(), 1); }};
        while (!stop.stop_requested()) {
            await_work();
            const std::scoped_lock lock{mutex};
            accept();
            for (auto& connection : connections) {
                serve(connection);
            }
            connections.remove_if([](const Connection& connection) {
                return !connection.client.is_open() && !connection.server.is_open();
            });
        }
    }

    void await_work() {
        std::vector<pollfd> sockets{{wake.get(), POLLIN, 0}};
        for (const auto& entrance : entrances) {
            sockets.push_back(entrance.listener.interest());
        }
        auto due = Clock::now() + std::chrono::hours{1};
        std::unique_lock lock{mutex};
        for (const auto& connection : connections) {
            for (const auto* stream : {&connection.client, &connection.server}) {
                sockets.push_back(stream->interest());
                due = std::min(due, stream->next_due());
            }
        }
        lock.unlock();
        const auto timeout = std::chrono::ceil<milliseconds>(due - Clock::now());
        ::poll(sockets.data(), sockets.size(), std::max(0, static_cast<int>(timeout.count())));
        eventfd_t ignored = 0;
        ::eventfd_read(wake.get(), &ignored);
    }

    void accept() {
        for (const auto& [server_port, listener] : entrances) {
            if (auto client = listener.accept(); client.is_open()) {
                ++accepted;
                connections.push_back({std::move(client), Stream::connect(server_port)});
            }
        }
    }

    void serve(Connection& connection) {
        auto request = connection.client.receive();
        connection.classify(request);
        requests += request.empty() ? 0 : 1;
        script_requests += calls_a_script(request) ? 1 : 0;
        if (!drop_from.empty() && request.contains(drop_from)) {
            drop_from.clear();
            fault = {.link = Link::commands, .replies = {.discard = true}};
        }
        const auto applied = connection.is(fault.link) ? fault : Fault{};
        if (applied.refuse) {
            connection.close();
        } else if (strand_next && calls_a_script(request)) {
            strand_next = false;
            stranded = std::exchange(connection.server, {});
            stranded.send_at(Clock::now(), std::move(request));
            connection.close();
        } else {
            relay(connection, std::move(request), connection.client, connection.server,
                  applied.requests);
            relay(connection, connection.server.receive(), connection.server, connection.client,
                  applied.replies);
        }
    }

    void relay(Connection& connection, std::string bytes, const Stream& from, Stream& to,
               Treatment treatment) {
        if (treatment.discard) {
            discarded += bytes.size();
            connection.lost_bytes |= !bytes.empty();
        } else if (!bytes.empty()) {
            to.send_at(Clock::now() + treatment.delay, std::move(bytes));
        }
        to.flush();
        if (!from.is_open() && !to.has_unsent() && !treatment.discard) {
            to.close();
        }
    }

    template <class Predicate>
    void close_if(Predicate predicate) {
        for (auto& connection : connections) {
            if (predicate(connection)) {
                connection.close();
            }
        }
        ::eventfd_write(wake.get(), 1);
    }

    void inject(const Fault& next) {
        const std::scoped_lock lock{mutex};
        fault = next;
        close_if([&](const Connection& connection) {
            return connection.lost_bytes || (next.refuse && connection.is(next.link));
        });
    }
};

Proxy::Proxy(const std::vector<std::uint16_t>& server_ports) : state_{std::make_unique<State>()} {
    for (const auto server_port : server_ports) {
        state_->entrances.push_back({server_port});
    }
    state_->thread =
        std::jthread{[state = state_.get()](const std::stop_token& stop) { state->run(stop); }};
}

Proxy::~Proxy() = default;

std::uint16_t Proxy::port(std::size_t server) const {
    return state_->entrances.at(server).listener.port();
}

std::string Proxy::url() const {
    return "redis://127.0.0.1:" + std::to_string(port()) + "?min_uptime=0";
}

void Proxy::cut(Link link) {
    const std::scoped_lock lock{state_->mutex};
    state_->close_if([&](const Connection& connection) { return connection.is(link); });
}

void Proxy::refuse(Link link) {
    state_->inject({.link = link, .refuse = true});
}

void Proxy::swallow(Link link) {
    state_->inject({.link = link, .requests = {.discard = true}, .replies = {.discard = true}});
}

void Proxy::drop_replies(Link link) {
    state_->inject({.link = link, .replies = {.discard = true}});
}

void Proxy::drop_replies_from(std::string mark) {
    const std::scoped_lock lock{state_->mutex};
    state_->drop_from = std::move(mark);
}

void Proxy::delay_requests(milliseconds delay, Link link) {
    state_->inject({.link = link, .requests = {.delay = delay}});
}

void Proxy::delay_replies(milliseconds delay, Link link) {
    state_->inject({.link = link, .replies = {.delay = delay}});
}

void Proxy::heal() {
    state_->inject({});
}

void Proxy::strand_next_request() {
    const std::scoped_lock lock{state_->mutex};
    state_->strand_next = true;
}

bool Proxy::has_stranded_request() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->stranded.is_open();
}

void Proxy::deliver_stranded_request() {
    std::unique_lock lock{state_->mutex};
    auto server = std::exchange(state_->stranded, {});
    lock.unlock();
    if (!server.is_open()) {
        throw std::logic_error{"no request is stranded"};
    }
    const auto answered = [&] {
        server.flush();
        return !server.receive().empty() || !server.is_open();
    };
    if (!eventually(answered)) {
        throw std::runtime_error{"the server did not answer the stranded request"};
    }
}

std::size_t Proxy::open_connections(Link link) const {
    const std::scoped_lock lock{state_->mutex};
    return static_cast<std::size_t>(
        std::ranges::count_if(state_->connections, [&](const Connection& connection) {
            return connection.client.is_open() && connection.is(link);
        }));
}

std::size_t Proxy::accepted_connections() const {
    return state_->accepted;
}

std::size_t Proxy::requests() const {
    return state_->requests;
}

std::size_t Proxy::script_requests() const {
    return state_->script_requests;
}

std::size_t Proxy::discarded_bytes() const {
    return state_->discarded;
}

} // namespace latchkey::test
