#include "redis/url.hpp"

#include "redis/scan.hpp"

#include <latchkey/text.hpp>

#include <fmt/format.h>

#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace latchkey::redis {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::uint16_t server_port = 6379;
constexpr std::uint16_t sentinel_port = 26379;
constexpr std::size_t max_sentinels = 32;
constexpr std::size_t max_url_size = 16384;

[[noreturn]] void malformed(std::string_view cause) {
    throw std::invalid_argument{fmt::format("bad server URL: {}", cause)};
}

std::string unescape(std::string_view text) {
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '%') {
            out += text[at];
            continue;
        }
        const auto byte = read_number<unsigned char>(text.substr(at + 1, 2), 16);
        if (!byte || at + 2 >= text.size()) {
            malformed("% must be followed by two hex digits; write a % itself as %25");
        }
        out += static_cast<char>(*byte);
        at += 2;
    }
    return out;
}

std::string in_lower_case(std::string_view text) {
    return {std::from_range, text | std::views::transform([](unsigned char letter) {
                                 return static_cast<char>(std::tolower(letter));
                             })};
}

/// For a part that messages may show.
std::string unescape_public(std::string_view text) {
    if (in_lower_case(text).contains("password=")) {
        malformed("a password is out of place; the first option follows a ?, and each later one "
                  "an &");
    }
    return unescape(text);
}

void assign(std::string& option, std::string_view value) {
    option = value;
}

void assign(Duration& option, std::string_view value) {
    option = parse_duration(value);
}

void assign(int& option, std::string_view value) {
    const auto number = read_number<int>(value);
    if (!number) {
        throw std::invalid_argument{fmt::format("{} is not a whole number", quote(value))};
    }
    option = *number;
}

void assign(std::optional<int>& option, std::string_view value) {
    assign(option.emplace(), value);
}

void assign(bool& option, std::string_view value) {
    option = value == "true" || value == "yes" || value == "1";
    if (!option && value != "false" && value != "no" && value != "0") {
        throw std::invalid_argument{fmt::format("{} is neither true nor false", quote(value))};
    }
}

template <auto Member>
void assign_to(Settings& settings, std::string_view value) {
    assign(settings.*Member, value);
}

template <auto Member>
void assign_to_tls(Settings& settings, std::string_view value) {
    assign(settings.tls.*Member, value);
}

struct QueryOption {
    std::string_view name;
    void (*assign)(Settings&, std::string_view);
};

constexpr auto query_options = std::to_array<QueryOption>({
    {"user", assign_to<&Settings::user>},
    {"password", assign_to<&Settings::password>},
    {"db", assign_to<&Settings::database>},
    {"database", assign_to<&Settings::database>},
    {"prefix", assign_to<&Settings::prefix>},
    {"label", assign_to<&Settings::label>},
    {"connect_timeout", assign_to<&Settings::connect_timeout>},
    {"request_timeout", assign_to<&Settings::request_timeout>},
    {"health_check_interval", assign_to<&Settings::health_check_interval>},
    {"replicas", assign_to<&Settings::replicas>},
    {"min_uptime", assign_to<&Settings::min_uptime>},
    {"allow_eviction", assign_to<&Settings::allow_eviction>},
    {"sentinel_user", assign_to<&Settings::sentinel_user>},
    {"sentinel_password", assign_to<&Settings::sentinel_password>},
    {"tls_ca", assign_to_tls<&TlsOptions::ca_file>},
    {"tls_cert", assign_to_tls<&TlsOptions::cert_file>},
    {"tls_key", assign_to_tls<&TlsOptions::key_file>},
    {"tls_server_name", assign_to_tls<&TlsOptions::server_name>},
    {"tls_verify", assign_to_tls<&TlsOptions::verify>},
});

const QueryOption* find_option(std::string_view name) {
    const auto* const option = std::ranges::find(query_options, name, &QueryOption::name);
    return option == query_options.end() ? nullptr : option;
}

void read_query(std::string_view query, Settings& settings) {
    while (!query.empty()) {
        const auto [pair, rest] = cut(query, '&');
        const auto [name, value] = cut(pair, '=');
        const QueryOption* const option = find_option(name);
        if (option == nullptr) {
            std::string known;
            for (const QueryOption& each : query_options) {
                known += fmt::format("{}{}", known.empty() ? "" : ", ", each.name);
            }
            malformed("its query has an unknown option; the options are " + known);
        }
        const std::string text =
            name.ends_with("password") ? unescape(value) : unescape_public(value);
        try {
            option->assign(settings, text);
        } catch (const std::invalid_argument& error) {
            malformed(fmt::format("{}: {}", name, error.what()));
        }
        query = rest;
    }
}

/// Returns what follows the credentials. People paste passwords with `@`, `/` and `?` unescaped, so
/// they end at the last `@` before anything that reads as a query.
std::string_view read_credentials(std::string_view text, Settings& settings) {
    auto query = text.find('?');
    while (query != npos && find_option(cut(text.substr(query + 1), '=').first) == nullptr) {
        query = text.find('?', query + 1);
    }
    const auto end = text.substr(0, query).rfind('@');
    if (end == npos) {
        return text;
    }
    const auto credentials = text.substr(0, end);
    if (!credentials.contains(':')) {
        settings.password = unescape(credentials);
    } else {
        const auto [user, password] = cut(credentials, ':');
        settings.user = user.empty() ? settings.user : unescape(user);
        settings.password = password.empty() ? settings.password : unescape(password);
    }
    return text.substr(end + 1);
}

Endpoint read_endpoint(std::string_view text, std::uint16_t default_port) {
    const bool bracketed = text.starts_with('[');
    const auto host_end = bracketed ? text.find(']') : std::min(text.find(':'), text.size());
    if (host_end == npos) {
        malformed("the ] after an IPv6 address is missing");
    }
    const auto host = bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end);
    const auto after = text.substr(host_end + (bracketed ? 1 : 0));
    const auto allowed = [](unsigned char character) {
        return std::isalnum(character) != 0 ||
               std::string_view{".-_:%"}.contains(static_cast<char>(character));
    };
    if (host.empty()) {
        malformed("it names no host; write it like redis://127.0.0.1:6379");
    }
    if (!std::ranges::all_of(host, allowed)) {
        malformed("its host has a character that no host name has");
    }
    const auto port = after.empty() ? default_port : read_number<std::uint16_t>(after.substr(1));
    if (!port || *port == 0 || (!after.empty() && after.front() != ':')) {
        malformed("its port must be a number from 1 to 65535");
    }
    return {.host = std::string{host}, .port = *port};
}

void read_sentinels(std::string_view hosts, std::string_view service, Settings& settings) {
    settings.service = unescape_public(service);
    if (settings.service.empty()) {
        malformed("it names no service; write it like redis+sentinel://host:26379/mymaster");
    }
    do { // NOLINT(*-avoid-do-while): an empty list has to fail as an empty host does
        settings.endpoints.push_back(read_endpoint(take_until(hosts, ','), sentinel_port));
    } while (!hosts.empty());
    if (settings.endpoints.size() > max_sentinels) {
        malformed(fmt::format("it names over {} Sentinels", max_sentinels));
    }
}

void read_tcp_url(std::string_view text, bool sentinel, Settings& settings) {
    const auto [location, query] = cut(read_credentials(text, settings), '?');
    auto [authority, path] = cut(location, '/');
    if (sentinel) {
        read_sentinels(authority, take_until(path, '/'), settings);
    } else if (authority.contains(',')) {
        malformed("it names several hosts; name one node of a cluster, or start a list of "
                  "Sentinels with redis+sentinel://");
    } else {
        settings.endpoints = {read_endpoint(authority, server_port)};
    }
    if (path.ends_with('/')) {
        path.remove_suffix(1);
    }
    if (!path.empty()) {
        const auto database = read_number<int>(path);
        if (!database) {
            malformed("its path must be a database number, as in redis://host:6379/0");
        }
        settings.database = *database;
    }
    read_query(query, settings);
}

void read_unix_url(std::string_view text, Settings& settings) {
    const auto [path, query] =
        cut(text.starts_with('/') ? text : read_credentials(text, settings), '?');
    settings.endpoints = {{.host = unescape_public(path)}};
    if (!path.starts_with('/') || path.size() == 1) {
        malformed("a socket needs an absolute path, as in unix:///run/redis/redis.sock");
    }
    if (settings.endpoints.front().host.size() >= sizeof(sockaddr_un::sun_path)) {
        malformed(
            fmt::format("a socket's path has at most {} bytes", sizeof(sockaddr_un::sun_path) - 1));
    }
    read_query(query, settings);
}

std::string escape(std::string_view text, std::string_view also_plain) {
    std::string out;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                           std::string_view{"-._:"}.contains(character) ||
                           also_plain.contains(character);
        out += plain ? std::string{character} : fmt::format("%{:02X}", byte);
    }
    return out;
}

} // namespace

bool read_url(std::string_view url, Settings& settings) {
    constexpr std::string_view spaces = " \t\r\n";
    url.remove_prefix(std::min(url.find_first_not_of(spaces), url.size()));
    url = url.substr(0, url.find_last_not_of(spaces) + 1);
    if (url.size() > max_url_size) {
        malformed(fmt::format("it is over {} bytes", max_url_size));
    }
    const auto scheme_end = url.find("://");
    const std::string scheme = in_lower_case(scheme_end == npos ? "" : url.substr(0, scheme_end));
    if (scheme == "unix") {
        read_unix_url(url.substr(scheme_end + 3), settings);
        return false;
    }
    const auto [server, variant] = cut(scheme, '+');
    const bool encrypted = server == "rediss" || server == "valkeys";
    if ((!encrypted && server != "redis" && server != "valkey") ||
        (server != scheme && variant != "sentinel")) {
        malformed("it must start with redis://, rediss://, redis+sentinel:// or unix://");
    }
    read_tcp_url(url.substr(scheme_end + 3), !variant.empty(), settings);
    return encrypted;
}

std::string write_url(const Settings& settings) {
    const bool unix_socket = settings.endpoints.front().is_unix();
    std::string address = unix_socket ? "unix://"
                                      : fmt::format("redis{}{}://", settings.encryption ? "s" : "",
                                                    settings.service.empty() ? "" : "+sentinel");
    for (const Endpoint& endpoint : settings.endpoints) {
        address += address.ends_with("://") ? "" : ",";
        address += unix_socket ? escape(endpoint.host, "/") : endpoint.text();
    }
    address += settings.service.empty() ? "" : '/' + escape(settings.service, "");
    char separator = '?';
    if (settings.database != 0) {
        address += fmt::format("{}{}", unix_socket ? "?db=" : "/", settings.database);
        separator = unix_socket ? '&' : '?';
    }
    if (settings.prefix != ClientOptions{}.prefix) {
        address += fmt::format("{}prefix={}", separator, escape(settings.prefix, "/"));
    }
    return address;
}

} // namespace latchkey::redis
