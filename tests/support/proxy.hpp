#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace latchkey::test {

/// Which of a client's connections a fault strikes. They are told apart by what the client sends.
enum class Link : std::uint8_t { all, commands, wakeups };

/// A loopback TCP proxy that injects faults. Thread-safe. A fault is in force when its call
/// returns, replaces the one before, and lasts until `heal()`, also for new connections.
class Proxy {
public:
    explicit Proxy(std::uint16_t server_port) : Proxy{std::vector{server_port}} {}

    /// One proxy for several servers, with a port for each.
    explicit Proxy(const std::vector<std::uint16_t>& server_ports);
    Proxy(const Proxy&) = delete;
    Proxy& operator=(const Proxy&) = delete;
    ~Proxy();

    [[nodiscard]] std::uint16_t port(std::size_t server = 0) const;
    [[nodiscard]] std::string url() const;

    /// Closes the open connections, once. New ones work.
    void cut(Link link = Link::all);

    /// Closes the open connections, and each new one.
    void refuse(Link link = Link::all);

    /// Discards traffic both ways. Sockets stay open, and neither side sees the other close.
    void swallow(Link link = Link::all);

    /// Delivers requests, and discards what the server sends.
    void drop_replies(Link link = Link::all);
    /// The same for commands, beginning with the next request that contains `mark`.
    void drop_replies_from(std::string mark);

    void delay_requests(std::chrono::milliseconds delay, Link link = Link::all);
    void delay_replies(std::chrono::milliseconds delay, Link link = Link::all);

    /// Ends the fault. Connections that lost bytes are closed, as TCP never skips any.
    void heal();

    /// Keeps back the next request that calls a script, and closes only the client's side. The
    /// client sends it again on a new connection, while the first copy is still "in the network".
    void strand_next_request();
    [[nodiscard]] bool has_stranded_request() const;

    /// Lets the stranded request arrive, and waits for the server to answer it.
    void deliver_stranded_request();

    [[nodiscard]] std::size_t open_connections(Link link = Link::all) const;

    /// Totals since the start. Requests count reads from clients, so a pipeline may count as one.
    [[nodiscard]] std::size_t accepted_connections() const;
    [[nodiscard]] std::size_t requests() const;
    [[nodiscard]] std::size_t script_requests() const;
    [[nodiscard]] std::size_t discarded_bytes() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace latchkey::test
