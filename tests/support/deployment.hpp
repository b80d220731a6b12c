#pragma once

#include "support/eventually.hpp"
#include "support/proxy.hpp"
#include "support/redis.hpp"

#include <latchkey/client.hpp>
#include <latchkey/testing/server.hpp>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace latchkey::test {

/// How much a stored object grows by a waiter, at least. A renewal may add a few bytes too.
inline constexpr std::size_t least_record_size = 12;

/// The Redis that one test runs against. Tests reach it only through this class, so that they do
/// not depend on how many servers there are or how clients find them.
///
/// `LATCHKEY_TEST_TOPOLOGY` picks `single`, the default, or `replicated`, `sentinel`, `cluster` or
/// `tls`. Those take long to start, so the tests of a process use one in turn, and find it empty.
class Deployment {
public:
    Deployment();
    Deployment(const Deployment&) = delete;
    Deployment& operator=(const Deployment&) = delete;
    ~Deployment();

    [[nodiscard]] std::string url() const;

    /// A new client each time, which is to the server what another process would be.
    [[nodiscard]] Client client(const ClientOptions& options = {}) const;

    /// A new proxy, whose faults strike only the clients that are made with it.
    [[nodiscard]] Proxy& add_proxy();
    [[nodiscard]] std::string url(const Proxy& proxy) const;
    [[nodiscard]] Client client(const Proxy& proxy, const ClientOptions& options = {}) const;

    [[nodiscard]] std::size_t primaries() const;

    /// Runs a command on every primary.
    void command(const std::vector<std::string>& words) const;

    /// How many keys there are, not counting the permanent ledgers.
    [[nodiscard]] std::size_t stored_objects() const;
    [[nodiscard]] std::size_t stored_bytes() const;
    void delete_objects() const;

    /// How many clients listen for wake-ups. In a cluster each may do so on many channels.
    [[nodiscard]] std::size_t listening_clients() const;
    [[nodiscard]] std::size_t subscribed_channels() const;

    /// Once a client listens for wake-ups, sends all clients messages that the library never wrote.
    void send_stray_messages() const;

    /// Calls `start`, which begins a wait, and returns its result once the server has the waiter.
    template <class Start>
    [[nodiscard]] auto once_queued(Start start) const {
        const auto before = stored_bytes();
        auto waiter = start();
        if (!eventually([&] { return stored_bytes() >= before + least_record_size; })) {
            throw std::runtime_error{"the waiter did not reach the server"};
        }
        return waiter;
    }

    /// Kills every server, and starts them again with no data.
    void stop();
    void start();

    /// Only for the `SingleServer` suite.
    [[nodiscard]] testing::Server& single_server();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace latchkey::test
