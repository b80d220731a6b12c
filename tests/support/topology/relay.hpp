#pragma once

#include "support/stream.hpp"
#include "support/topology/tls_end.hpp"
#include "testing/posix.hpp"

#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace latchkey::test {

/// The network in front of a loopback port: an address that can move, be cut off from some callers,
/// or translate other addresses. Thread-safe. It lives in this process, and stops if this does.
class Relay {
public:
    using Replacements = std::vector<std::pair<std::string, std::string>>;

    /// With `tls`, callers speak TLS to the relay, and the target gets plain text.
    explicit Relay(std::uint16_t target = 0, const Certificates* tls = nullptr);

    [[nodiscard]] std::uint16_t port() const noexcept { return listener_.port(); }

    /// For new connections. Open ones stay where they are.
    void point_at(std::uint16_t target);

    /// Until `heal()`, nothing passes either way on connections whose first bytes contain `mark`,
    /// not even that one side has closed. An empty mark matches all.
    void stall(std::string mark);
    void heal();

    /// Replaces text in what the target sends.
    void rewrite(Replacements replacements);

private:
    struct Connection {
        Stream caller;
        Stream target;
        std::optional<TlsEnd> tls{};
        std::string opening{};
        std::string held_request{};
    };

    void run(const std::stop_token& stop);
    [[nodiscard]] std::vector<pollfd> interests();
    [[nodiscard]] bool is_stalled(const Connection& connection) const;
    void serve(Connection& connection) const;
    void wake() const;

    Listener listener_;
    testing::Descriptor wake_;
    TlsIdentity tls_;
    std::mutex mutex_;
    std::uint16_t target_;
    std::vector<std::string> stalled_marks_;
    Replacements replacements_;
    std::list<Connection> connections_;
    std::jthread thread_;
};

[[nodiscard]] std::string replaced(std::string text, const Relay::Replacements& replacements);

} // namespace latchkey::test
