#include "support/topology/node.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

namespace latchkey::test {

std::string field_of(const std::string& lines, std::string_view name) {
    const auto label = fmt::format("\n{}:", name);
    const auto at = ("\n" + lines).find(label);
    if (at == std::string::npos) {
        return {};
    }
    const auto start = at + label.size() - 1;
    return lines.substr(start, lines.find('\r', start) - start);
}

void Node::launch(const std::string& directory, std::string configuration, const Certificates* tls,
                  std::vector<std::string> arguments) {
    if (tls) {
        configuration += fmt::format("tls-port {}\n"
                                     "tls-ca-cert-file {}\n"
                                     "tls-cert-file {}\n"
                                     "tls-key-file {}\n"
                                     "tls-replication yes\n",
                                     tls_port_.emplace().number, tls->ca(), tls->server_cert(),
                                     tls->server_key());
    }
    const auto path = fmt::format("{}/{}.conf", directory, announced_port());
    std::ofstream{path} << configuration;
    arguments.push_back(path);
    server_.emplace(testing::ServerOptions{.executable = TOPOLOGY_SCRIPTS "/start-server",
                                           .arguments = std::move(arguments)});
    gate_.point_at(client_port());
    state_ = State::up;
}

std::uint16_t Node::client_port() const {
    return tls_port_ ? tls_port_->number : port();
}

Reply Node::command(const std::vector<std::string>& words) const {
    return redis_command(port(), words);
}

std::string Node::info(std::string_view field) const {
    return field_of(command({"INFO"}).text, field);
}

void Node::kill() {
    server_->stop();
    state_ = State::killed;
}

void Node::start(Data data) {
    if (state_ != State::killed) {
        return;
    }
    if (data == Data::lost) {
        const auto directory = std::filesystem::path{server_->socket_path()}.parent_path();
        std::filesystem::remove(directory / "dump.rdb");
        std::filesystem::remove_all(directory / "appendonlydir");
    }
    server_->start();
    state_ = State::up;
}

void Node::restart(Data data) {
    kill();
    start(data);
}

void Node::pause() {
    if (state_ == State::up) {
        server_->pause();
        state_ = State::paused;
    }
}

void Node::resume() {
    if (state_ == State::paused) {
        server_->resume();
        state_ = State::up;
    }
}

} // namespace latchkey::test
