#include "metrics/listener.hpp"

#include "process/descriptor.hpp"

#include <latchkey/text.hpp>

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <bit>
#include <filesystem>
#include <stdexcept>

namespace latchkey::cli {
namespace {

// Only IPv4, since Debian builds the web server without IPv6.
sockaddr_in resolve(std::string_view address) {
    const auto colon = address.find(':');
    const bool bare = colon == std::string_view::npos;
    const std::string host{bare || colon == 0 ? "127.0.0.1" : address.substr(0, colon)};
    const std::string port{bare ? address : address.substr(colon + 1)};
    if (port.empty() || port.size() > 5 ||
        port.find_first_not_of("0123456789") != std::string::npos || std::stoi(port) > 65535) {
        throw std::invalid_argument{fmt::format(
            "--metrics takes PORT or HOST:PORT, with an IPv4 host and a port up to 65535, not {}",
            quote(address))};
    }
    addrinfo hints{};
    hints.ai_family = AF_INET;
    addrinfo* found = nullptr;
    if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
        throw std::invalid_argument{fmt::format("--metrics: {} has no IPv4 address: {}",
                                                quote(host), ::gai_strerror(error))};
    }
    const auto first = std::bit_cast<sockaddr_in>(*found->ai_addr);
    ::freeaddrinfo(found);
    return first;
}

std::string numeric_host(const sockaddr_in& address) {
    std::array<char, INET_ADDRSTRLEN> host{};
    return ::inet_ntop(AF_INET, &address.sin_addr, host.data(), host.size());
}

/// The web server does not say why it could not listen, so we try first.
void try_to_bind(const sockaddr_in& address, const std::string& complaint) {
    const Descriptor socket{
        checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), complaint.c_str())};
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const auto generic = std::bit_cast<sockaddr>(address);
    checked(::bind(socket.get(), &generic, sizeof generic), complaint.c_str());
}

/// The module stays loaded.
decltype(&latchkey_start_exporter) load_exporter() {
    const auto path =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / LATCHKEY_METRICS_MODULE;
    void* const module = ::dlopen(path.c_str(), RTLD_NOW);
    void* const start = module != nullptr ? ::dlsym(module, "latchkey_start_exporter") : nullptr;
    if (start == nullptr) {
        throw std::runtime_error{fmt::format("--metrics needs its module and prometheus-cpp: {}",
                                             printable(::dlerror()))}; // NOLINT(*-mt-unsafe)
    }
    return reinterpret_cast<decltype(&latchkey_start_exporter)>(start); // NOLINT(*-cast)
}

} // namespace

Listener listen_for_scrapes(std::string_view address) {
    const sockaddr_in resolved = resolve(address);
    const std::string host = numeric_host(resolved);
    const std::string numeric = fmt::format("{}:{}", host, ntohs(resolved.sin_port));
    try_to_bind(resolved, "cannot serve metrics on " + numeric);
    Exporter* const exporter = load_exporter()(numeric.c_str());
    return {.exporter = exporter,
            .url = fmt::format("http://{}:{}/metrics", host, exporter->port())};
}

} // namespace latchkey::cli
