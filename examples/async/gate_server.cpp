// An HTTP server that holds each request until N have arrived across all its replicas, and then
// answers them all. One thread serves any number of them. `try-gate` runs two replicas.
//
//     LATCHKEY_URL=redis://... gate_server PORT N
//
//     GET /waiting    how many requests are held, on all replicas
//     anything else   is held

#include <latchkey/asio.hpp>
#include <latchkey/latchkey.hpp>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read_until.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>
#include <asio/write.hpp>

#include <array>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {

using namespace std::chrono_literals;
using namespace asio::experimental::awaitable_operators;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

constexpr std::size_t longest_request = 8192;

std::string response(const std::string& status, const std::string& body) {
    return "HTTP/1.1 " + status +
           "\r\nContent-Type: text/plain\r\nContent-Length: " + std::to_string(body.size() + 1) +
           "\r\nConnection: close\r\n\r\n" + body + '\n';
}

awaitable<std::string> pass(latchkey::Barrier gate) {
    try {
        const auto arrival = co_await gate.async_arrive_and_wait_for(30s)(use_awaitable);
        if (!arrival) {
            co_return response("504 Gateway Timeout", "too few others came");
        }
        co_return response("200 OK", "group " + std::to_string(arrival->generation) + ", index " +
                                         std::to_string(arrival->index));
    } catch (const latchkey::Error& error) {
        std::cerr << error.what() << '\n';
        co_return response("503 Service Unavailable", "try again");
    }
}

awaitable<void> hang_up_of(tcp::socket& socket) {
    std::array<char, 256> ignored{};
    for (asio::error_code error; !error;) {
        co_await socket.async_read_some(asio::buffer(ignored),
                                        asio::redirect_error(use_awaitable, error));
    }
}

awaitable<void> serve(tcp::socket socket, latchkey::Barrier gate) {
    std::string request;
    co_await asio::async_read_until(socket, asio::dynamic_buffer(request, longest_request),
                                    "\r\n\r\n", use_awaitable);
    std::string answer;
    if (request.starts_with("GET /waiting ")) {
        // Not a wait: it keeps the thread for one round trip.
        answer = response("200 OK", std::to_string(gate.waiting()));
    } else {
        // Whichever ends first cancels the other, so a caller who hangs up is no longer counted.
        const auto first = co_await (pass(gate) || hang_up_of(socket));
        if (first.index() == 1) {
            co_return;
        }
        answer = std::get<0>(first);
    }
    co_await asio::async_write(socket, asio::buffer(answer), use_awaitable);
}

awaitable<void> accept_all(tcp::acceptor& acceptor, latchkey::Barrier gate) {
    while (true) {
        tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
        asio::co_spawn(acceptor.get_executor(), serve(std::move(socket), gate), asio::detached);
    }
}

void run_replica(int port, std::int64_t parties) {
    if (port < 0 || port > 65535) {
        throw std::invalid_argument{"PORT must be from 0 to 65535"};
    }
    const auto gate = latchkey::Client::from_environment().barrier(
        "gate", parties, {.on_leave = latchkey::OnLeave::withdraw});

    asio::io_context io;
    tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), static_cast<uint16_t>(port)}};
    asio::co_spawn(io, accept_all(acceptor, gate),
                   [](const std::exception_ptr& error) { std::rethrow_exception(error); });

    // Requests that are still held are withdrawn when `io` is destroyed.
    asio::signal_set signals{io, SIGINT, SIGTERM};
    signals.async_wait([&](asio::error_code, int) { io.stop(); });

    std::cout << "listening on port " << acceptor.local_endpoint().port() << '\n' << std::flush;
    io.run();
}

} // namespace

int main(int argc, char** argv) {
    constexpr const char* usage = "usage: gate_server PORT N    (port 0 picks a free one)\n";
    if (argc != 3) {
        std::cerr << usage;
        return 64;
    }
    try {
        run_replica(std::stoi(argv[1]), std::stoll(argv[2]));
    } catch (const std::logic_error& error) {
        std::cerr << "bad argument: " << error.what() << '\n' << usage;
        return 64;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
