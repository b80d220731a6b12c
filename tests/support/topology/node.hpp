#pragma once

#include "support/redis.hpp"
#include "support/topology/certificates.hpp"
#include "support/topology/relay.hpp"

#include <latchkey/testing/server.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latchkey::test {

/// One server of a deployment. Its peers, and clients that discover it, reach it through its gate.
class Node {
public:
    enum class Data : std::uint8_t { lost, kept };

    /// Starts it for the first time. Until then only `gate()` and `announced_port()` work.
    void launch(const std::string& directory, std::string configuration, const Certificates* tls,
                std::vector<std::string> arguments = {});

    /// Straight to the server. `port()` never speaks TLS; `client_port()` does if that is on.
    [[nodiscard]] std::uint16_t port() const { return server_->port(); }
    [[nodiscard]] std::uint16_t client_port() const;
    [[nodiscard]] std::uint16_t announced_port() const { return gate_.port(); }
    [[nodiscard]] testing::Server& server() { return *server_; }
    [[nodiscard]] Relay& gate() { return gate_; }

    /// Passes by every fault but `kill` and `pause`. Throws `std::runtime_error`.
    Reply command(const std::vector<std::string>& words) const; // NOLINT(modernize-use-nodiscard)

    /// A field of `INFO`, or empty.
    [[nodiscard]] std::string info(std::string_view field) const;

    /// Neither killed nor paused.
    [[nodiscard]] bool is_up() const { return state_ == State::up; }
    [[nodiscard]] bool is_primary() const { return is_up() && info("role") == "master"; }

    void kill();

    /// Does nothing unless it was killed. It comes back in the role that it last had. Only with
    /// `TopologyOptions::persistent` is the kept data up to date.
    void start(Data data = Data::lost);
    void restart(Data data = Data::lost);

    void pause();
    void resume();

private:
    enum class State : std::uint8_t { up, paused, killed };

    Relay gate_;
    std::optional<testing::ReservedPort> tls_port_;
    std::optional<testing::Server> server_;
    State state_ = State::killed;
};

/// The value in the line `name:value` of a reply such as `INFO`'s, or empty.
[[nodiscard]] std::string field_of(const std::string& lines, std::string_view name);

} // namespace latchkey::test
