#include "redis/io.hpp"
#include "redis/signals_blocked.hpp"
#include "redis/stream.hpp"

#include <asio/generic/stream_protocol.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace latchkey::redis {
namespace {

using Protocol = asio::generic::stream_protocol;
using Tcp = asio::ip::tcp;
using Addresses = Tcp::resolver::results_type;

/// Enough for the next attempt to begin. Any longer, and the name may have moved to a new primary.
constexpr Span longest_reuse = std::chrono::seconds{2};

class Socket final : public Stream, public std::enable_shared_from_this<Socket> {
public:
    Socket(Loop& loop, Listener& listener)
        : loop_{loop}, listener_{&listener}, resolver_{loop.io().context},
          socket_{loop.io().context} {}

    void open(const Endpoint& endpoint) {
        if (endpoint.is_unix()) {
            untried_.emplace_back(asio::local::stream_protocol::endpoint{endpoint.host});
        } else {
            std::error_code not_numeric;
            const auto address = asio::ip::make_address(endpoint.host, not_numeric);
            if (not_numeric) {
                resolve(endpoint);
                return;
            }
            untried_.emplace_back(Tcp::endpoint{address, endpoint.port});
        }
        connect_next({});
    }

    void write(std::string_view bytes, Pace pace) override {
        if (!unsent_.empty()) {
            unsent_ += bytes;
            return;
        }
        // A failed write is left for the pending read to report.
        std::error_code error;
        bytes.remove_prefix(
            socket_.send(asio::buffer(bytes), pace == Pace::with_next ? MSG_MORE : 0, error));
        if (!bytes.empty() && (!error || error == asio::error::would_block)) {
            unsent_ = bytes;
            socket_.async_wait(asio::socket_base::wait_write, guarded([this](std::error_code) {
                                   write(std::exchange(unsent_, {}), Pace::at_once);
                               }));
        }
    }

    void close() override {
        listener_ = nullptr;
        resolver_.cancel();
        close_descriptor();
    }

private:
    /// Wraps a completion handler to run under the loop's lock, unless closed by then.
    template <class Handler>
    struct Guarded {
        std::shared_ptr<Socket> self;
        Handler handler;

        template <class... Results>
        void operator()(Results&&... results) {
            const Loop::Guard guard{self->loop_};
            if (self->listener_ != nullptr) {
                handler(std::forward<Results>(results)...);
            }
        }
    };

    template <class Handler>
    Guarded<Handler> guarded(Handler handler) {
        return {shared_from_this(), std::move(handler)};
    }

    void resolve(const Endpoint& endpoint) {
        const auto& late_lookups = loop_.io().late_lookups;
        if (const auto late = late_lookups.find(endpoint.text());
            late != late_lookups.end() && Clock::now() < late->second.ended + longest_reuse) {
            connect_to(late->second.addresses, {});
            return;
        }
        auto on_lookup = [this, self = shared_from_this(), name = endpoint.text()](
                             std::error_code error, const Addresses& addresses) {
            const Loop::Guard guard{loop_};
            if (listener_ != nullptr) {
                connect_to(addresses, error);
            } else if (!error) {
                loop_.io().late_lookups[name] = {.ended = Clock::now(), .addresses = addresses};
            }
        };
        try {
            const SignalsBlocked inherited_by_asios_thread;
            resolver_.async_resolve(endpoint.host, std::to_string(endpoint.port),
                                    Tcp::resolver::numeric_service, std::move(on_lookup));
        } catch (const std::system_error& no_thread) {
            connect_next(no_thread.code());
        }
    }

    void connect_to(const Addresses& addresses, std::error_code error) {
        for (const auto& address : addresses) {
            untried_.emplace_back(address.endpoint());
        }
        std::ranges::reverse(untried_);
        connect_next(error);
    }

    void connect_next(std::error_code last_error) {
        close_descriptor();
        if (untried_.empty()) {
            asio::post(loop_.io().context, guarded([this, last_error] { fail(last_error); }));
            return;
        }
        const Protocol::endpoint address = untried_.back();
        untried_.pop_back();
        // Asio would open it without close-on-exec, and a user's child process would inherit it.
        const int descriptor = ::socket(address.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (descriptor < 0) {
            connect_next({errno, std::generic_category()});
            return;
        }
        socket_.assign(address.protocol(), descriptor);
        loop_.sockets().insert(descriptor);
        socket_.async_connect(address, guarded([this](std::error_code error) {
                                  if (error) {
                                      connect_next(error);
                                  } else {
                                      start();
                                  }
                              }));
    }

    void start() {
        std::error_code not_tcp;
        socket_.set_option(Tcp::no_delay{true}, not_tcp);
        socket_.non_blocking(true);
        read();
        listener_->on_open();
    }

    void read() {
        socket_.async_read_some(asio::buffer(buffer_),
                                guarded([this](std::error_code error, std::size_t size) {
                                    if (error) {
                                        fail(error);
                                        return;
                                    }
                                    listener_->on_bytes({buffer_.data(), size});
                                    // Later, so that the caller does not wait for an empty read.
                                    asio::post(loop_.io().context, guarded([this] { read(); }));
                                }));
    }

    void fail(std::error_code error) {
        Listener* const listener = listener_;
        close();
        listener->on_closed(
            unreachable(error == asio::error::eof ? "the connection was closed" : error.message()));
    }

    void close_descriptor() {
        loop_.sockets().erase(socket_.native_handle());
        std::error_code ignored;
        socket_.close(ignored);
    }

    Loop& loop_;
    Listener* listener_;
    asio::ip::basic_resolver<Tcp, Executor> resolver_;
    asio::basic_stream_socket<Protocol, Executor> socket_;
    std::vector<Protocol::endpoint> untried_;
    std::string unsent_;
    std::array<char, 16384> buffer_{};
};

} // namespace

std::shared_ptr<Stream> open_socket(Loop& loop, const Endpoint& endpoint,
                                    Stream::Listener& listener) {
    auto socket = std::make_shared<Socket>(loop, listener);
    socket->open(endpoint);
    return socket;
}

} // namespace latchkey::redis
