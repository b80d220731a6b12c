#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace latchkey::testing {

struct ServerOptions {
    /// A path, or a name to find in `PATH`. Empty means `LATCHKEY_REDIS_SERVER`, and if that is not
    /// set, `redis-server`.
    std::string executable{};

    /// More configuration, as on the server's command line: `{"--requirepass", "secret"}`.
    std::vector<std::string> arguments{};
};

/// A private, throwaway Redis server for tests. It listens on a free loopback port and a Unix
/// socket, works in a temporary directory, and saves nothing. Any number can run at once.
///
/// The server and its directory end with this object or with this process, even one that is killed.
/// In a forked child, the destructor leaves them alone. The const members are thread-safe.
class Server {
public:
    /// Returns once the server answers. Throws `latchkey::Error` if it cannot be started.
    explicit Server(ServerOptions options = {});
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// These stay the same for the life of this object, also while it is stopped. The URLs end in
    /// `?min_uptime=0`, so that clients do not wait for the new server to age; add options with
    /// `&`.
    [[nodiscard]] std::string url() const;
    [[nodiscard]] std::string unix_url() const;
    [[nodiscard]] std::uint16_t port() const noexcept;
    [[nodiscard]] std::string socket_path() const;

    /// Kills the server, as a crash would. Connections are refused until `start()`.
    void stop();

    /// Starts a stopped server again, empty. Does nothing to one that runs.
    void start();

    void restart();

    /// Freezes the server: connections stay open and get no answer until `resume()`.
    void pause();
    void resume();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace latchkey::testing
