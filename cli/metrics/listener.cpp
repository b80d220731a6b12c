#include "metrics/listener.hpp"

#include "arguments.hpp"
#include "process/descriptor.hpp"

#include <latchkey/text.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <stdexcept>

namespace latchkey::cli {
namespace {

using Candidates = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

struct HostAndPort {
    std::string host;
    std::int64_t port;
};

HostAndPort split_address(std::string_view address) {
    const auto colon = address.rfind(':');
    const bool bare = colon == std::string_view::npos;
    std::string_view host = bare ? "" : address.substr(0, colon);
    const std::string_view port = bare ? address : address.substr(colon + 1);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    host = bracketed ? host.substr(1, host.size() - 2) : host;
    const bool well_formed = !port.empty() && port.size() <= 5 &&
                             port.find_first_not_of("0123456789") == std::string_view::npos &&
                             (bracketed || host.find(':') == std::string_view::npos);
    const std::int64_t number = well_formed ? parse_number(port, "--metrics") : -1;
    if (number < 0 || number > 65535) {
        throw std::invalid_argument{
            fmt::format("--metrics takes PORT, HOST:PORT or [IPV6]:PORT, with a port up to 65535, "
                        "not {}",
                        quote(address))};
    }
    return {.host = std::string{host.empty() ? "127.0.0.1" : host}, .port = number};
}

Candidates resolve(const HostAndPort& address) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(),
                                        &hints, &found)) {
        throw std::invalid_argument{fmt::format("--metrics: cannot resolve {}: {}",
                                                quote(address.host), ::gai_strerror(error))};
    }
    return {found, &::freeaddrinfo};
}

/// A name with both kinds of address, such as `localhost`, stands for its IPv4 one.
const addrinfo& preferred(const addrinfo& first) {
    for (const addrinfo* each = &first; each != nullptr; each = each->ai_next) {
        if (each->ai_family == AF_INET) {
            return *each;
        }
    }
    return first;
}

std::string numeric_host(const addrinfo& address) {
    std::array<char, NI_MAXHOST> host{};
    ::getnameinfo(address.ai_addr, address.ai_addrlen, host.data(), host.size(), nullptr, 0,
                  NI_NUMERICHOST);
    return address.ai_family == AF_INET6 ? fmt::format("[{}]", host.data()) : host.data();
}

/// The web server does not say why it could not listen, so we try first.
void try_to_bind(const addrinfo& address, const std::string& complaint) {
    const Descriptor socket{
        checked(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), complaint.c_str())};
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    checked(::bind(socket.get(), address.ai_addr, address.ai_addrlen), complaint.c_str());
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
    const HostAndPort wanted = split_address(address);
    const Candidates candidates = resolve(wanted);
    const addrinfo& chosen = preferred(*candidates);
    const std::string host = numeric_host(chosen);
    const std::string numeric = fmt::format("{}:{}", host, wanted.port);
    try_to_bind(chosen, "cannot serve metrics on " + numeric);
    Listener listener;
    load_exporter()(numeric, listener.exporter);
    listener.url = fmt::format("http://{}:{}/metrics", host, listener.exporter->port());
    return listener;
}

} // namespace latchkey::cli
