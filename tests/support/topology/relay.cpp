#include "support/topology/relay.hpp"

#include <sys/eventfd.h>

#include <algorithm>

namespace latchkey::test {
namespace {

using testing::checked;

/// Enough to say who calls, and too little for a cluster node to have mentioned any other.
constexpr std::size_t opening_size = 256;

void pass(std::string bytes, const Stream& from, Stream& to) {
    if (!bytes.empty()) {
        to.send_at({}, std::move(bytes));
    }
    to.flush();
    if (!from.is_open() && !to.has_unsent()) {
        to.close();
    }
}

} // namespace

std::string replaced(std::string text, const Relay::Replacements& replacements) {
    for (const auto& [from, to] : replacements) {
        for (auto at = text.find(from); at != std::string::npos;
             at = text.find(from, at + to.size())) {
            text.replace(at, from.size(), to);
        }
    }
    return text;
}

Relay::Relay(std::uint16_t target, const Certificates* tls)
    : wake_{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "open an eventfd")},
      tls_{tls != nullptr ? load_identity(*tls) : nullptr}, target_{target} {
    thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void Relay::point_at(std::uint16_t target) {
    const std::scoped_lock lock{mutex_};
    target_ = target;
}

void Relay::stall(std::string mark) {
    const std::scoped_lock lock{mutex_};
    stalled_marks_.push_back(std::move(mark));
}

void Relay::heal() {
    const std::scoped_lock lock{mutex_};
    stalled_marks_.clear();
    wake();
}

void Relay::rewrite(Replacements replacements) {
    const std::scoped_lock lock{mutex_};
    replacements_ = std::move(replacements);
}

void Relay::run(const std::stop_token& stop) {
    const std::stop_callback on_stop{stop, [this] { wake(); }};
    while (!stop.stop_requested()) {
        auto sockets = interests();
        ::poll(sockets.data(), sockets.size(), -1);
        eventfd_t ignored = 0;
        ::eventfd_read(wake_.get(), &ignored);

        const std::scoped_lock lock{mutex_};
        if (auto caller = listener_.accept(); caller.is_open()) {
            connections_.push_back({std::move(caller), Stream::connect(target_)});
            if (tls_) {
                connections_.back().tls.emplace(tls_);
            }
        }
        for (auto& connection : connections_) {
            serve(connection);
        }
        connections_.remove_if([](const Connection& connection) {
            return !connection.caller.is_open() && !connection.target.is_open();
        });
    }
}

std::vector<pollfd> Relay::interests() {
    std::vector<pollfd> sockets{{wake_.get(), POLLIN, 0}, listener_.interest()};
    const std::scoped_lock lock{mutex_};
    for (const auto& connection : connections_) {
        if (!is_stalled(connection)) {
            sockets.push_back(connection.caller.interest());
            sockets.push_back(connection.target.interest());
        }
    }
    return sockets;
}

bool Relay::is_stalled(const Connection& connection) const {
    return std::ranges::any_of(
        stalled_marks_, [&](const std::string& mark) { return connection.opening.contains(mark); });
}

void Relay::serve(Connection& connection) const {
    if (is_stalled(connection)) {
        return;
    }
    auto request = connection.caller.receive();
    if (connection.tls) {
        request = connection.tls->decrypt(request);
    }
    connection.opening.append(request, 0, opening_size - connection.opening.size());
    connection.held_request += request;
    if (!is_stalled(connection)) {
        pass(std::exchange(connection.held_request, {}), connection.caller, connection.target);
        auto reply = replaced(connection.target.receive(), replacements_);
        pass(connection.tls ? connection.tls->encrypt(reply) : std::move(reply), connection.target,
             connection.caller);
    }
}

void Relay::wake() const {
    ::eventfd_write(wake_.get(), 1);
}

} // namespace latchkey::test
