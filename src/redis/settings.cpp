#include "redis/settings.hpp"

#include "redis/url.hpp"

#include <latchkey/limits.hpp>

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace latchkey::redis {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_prefix_size = 128;

void check(const Settings& settings) {
    if (settings.database < 0) {
        throw std::invalid_argument{"the database number must not be negative"};
    }
    if (settings.replicas.value_or(0) < 0) {
        throw std::invalid_argument{"replicas must not be negative"};
    }
    if (settings.min_uptime < 0s || settings.min_uptime > limits::max_lease) {
        throw std::invalid_argument{
            fmt::format("min_uptime must be from 0 to {}", to_string(limits::max_lease))};
    }
    // A brace would take over the hash tag that keeps an object's keys in one cluster slot.
    if (settings.prefix.empty() || settings.prefix.size() > max_prefix_size ||
        settings.prefix.find_first_of("{}") != std::string::npos) {
        throw std::invalid_argument{
            fmt::format("the prefix must have 1 to {} bytes, and no braces", max_prefix_size)};
    }
    if (settings.label.size() > limits::max_label_size) {
        throw std::invalid_argument{fmt::format("the label may have up to {} bytes, and has {}",
                                                limits::max_label_size, settings.label.size())};
    }
    for (const auto& [name, value] :
         {std::pair{"connect_timeout", settings.connect_timeout},
          std::pair{"request_timeout", settings.request_timeout},
          std::pair{"health_check_interval", settings.health_check_interval}}) {
        if (value < 1ms || value > 24h) {
            throw std::invalid_argument{
                fmt::format("{} must be from 1ms to 1d, not {}", name, to_string(value))};
        }
    }
}

} // namespace

Settings read_settings(const ClientOptions& options) {
    Settings settings{options};
    const bool encrypted = read_url(options.url, settings);
    check(settings);
    const TlsOptions& tls = settings.tls;
    if (encrypted) {
        settings.encryption.emplace(tls);
    } else if (!tls.verify ||
               !(tls.ca_file + tls.cert_file + tls.key_file + tls.server_name).empty()) {
        throw std::invalid_argument{
            "TLS options are set, but the URL does not start with rediss://"};
    }
    settings.address = write_url(settings);
    return settings;
}

} // namespace latchkey::redis
