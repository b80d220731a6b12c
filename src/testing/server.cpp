#include <latchkey/testing/server.hpp>

#include "testing/child.hpp"
#include "testing/posix.hpp"
#include "testing/temporary_directory.hpp"

#include <latchkey/errors.hpp>
#include <latchkey/text.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <tuple>

namespace latchkey::testing {
namespace {

constexpr std::chrono::seconds start_timeout{30};
constexpr std::string_view url_query = "?min_uptime=0";

std::string default_executable() {
    const char* chosen = std::getenv("LATCHKEY_REDIS_SERVER"); // NOLINT(concurrency-mt-unsafe)
    return chosen && *chosen != '\0' ? chosen : "redis-server";
}

/// Any reply will do: a server that wants a password is ready too.
bool answers(const std::string& socket_path) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    if (socket_path.copy(address.sun_path, sizeof address.sun_path - 1) < socket_path.size()) {
        throw Error{fmt::format("{} is too long for a Unix socket; set TMPDIR to a shorter path",
                                quote(socket_path))};
    }
    const Descriptor socket{
        checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket")};
    constexpr std::string_view ping = "PING\r\n";
    pollfd reply{.fd = socket.get(), .events = POLLIN, .revents = 0};
    return ::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
           ::send(socket.get(), ping.data(), ping.size(), MSG_NOSIGNAL) > 0 &&
           ::poll(&reply, 1, 1000) == 1 && reply.revents == POLLIN;
}

std::string indented_lines(const std::string& path) {
    std::ifstream file{path};
    std::string text;
    for (std::string line; std::getline(file, line);) {
        text += "\n  " + printable(line);
    }
    return text;
}

} // namespace

struct Server::State {
    ServerOptions options;
    pid_t owner = ::getpid();
    /// Kept across restarts, so that no other test is given the port in between.
    ReservedPort port;
    TemporaryDirectory directory;
    std::optional<Child> process;

    [[nodiscard]] std::string socket_path() const { return directory.path() + "/redis.sock"; }
    [[nodiscard]] std::string log_path() const { return directory.path() + "/redis.log"; }

    void spawn() {
        std::vector<std::string> command{options.executable};
        const auto configure = [&](const char* name, const std::string& value) {
            command.insert(command.end(), {name, value});
        };
        configure("--bind", "127.0.0.1");
        configure("--port", std::to_string(port.number));
        configure("--unixsocket", socket_path());
        configure("--dir", directory.path());
        configure("--save", "");
        command.append_range(options.arguments);

        const Descriptor log{
            checked(::open(log_path().c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                    "create the test server's log")};
        process.emplace(std::move(command), Child::Streams{log.get(), log.get(), log.get()});
    }

    void await_ready() {
        const auto deadline = std::chrono::steady_clock::now() + start_timeout;
        while (!answers(socket_path())) {
            if (process->status() == Child::not_runnable) {
                fail("cannot be run; install it (on Debian: apt install redis-server), or set "
                     "LATCHKEY_REDIS_SERVER to the path of redis-server or valkey-server");
            }
            if (const auto status = process->status()) {
                fail(fmt::format("ended with status {} as it started", *status));
            }
            if (std::chrono::steady_clock::now() > deadline) {
                fail(fmt::format("did not answer within {}s", start_timeout.count()));
            }
            std::this_thread::sleep_for(std::chrono::milliseconds{2});
        }
    }

    [[noreturn]] void fail(const std::string& problem) {
        process.reset();
        throw Error{fmt::format("the test server {} {}{}", quote(options.executable), problem,
                                indented_lines(log_path()))};
    }

    void signal(int number) {
        if (process) {
            process->signal(number);
        }
    }
};

Server::Server(ServerOptions options) : state_{std::make_unique<State>()} {
    if (options.executable.empty()) {
        options.executable = default_executable();
    }
    state_->options = std::move(options);
    start();
}

Server::~Server() {
    if (::getpid() != state_->owner) {
        std::ignore = state_.release(); // its processes and threads are the parent's
    }
}

std::string Server::url() const {
    return fmt::format("redis://127.0.0.1:{}{}", port(), url_query);
}

std::string Server::unix_url() const {
    return fmt::format("unix://{}{}", socket_path(), url_query);
}

std::uint16_t Server::port() const noexcept {
    return state_->port.number;
}

std::string Server::socket_path() const {
    return state_->socket_path();
}

void Server::stop() {
    state_->process.reset();
}

void Server::start() {
    if (!state_->process || state_->process->status()) {
        state_->spawn();
        state_->await_ready();
    }
}

void Server::restart() {
    stop();
    start();
}

void Server::pause() {
    state_->signal(SIGSTOP);
}

void Server::resume() {
    state_->signal(SIGCONT);
}

} // namespace latchkey::testing
