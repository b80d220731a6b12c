#include "fuzz.hpp"
#include "redis/settings.hpp"

#include <fmt/format.h>

// In place of the real one, which would open whatever files an input names.
latchkey::redis::Tls::Tls(TlsOptions options) : options_{std::move(options)} {}

namespace latchkey::fuzz {
namespace {

auto read(std::string_view url) {
    return attempt([&] { return redis::read_settings({.url = std::string{url}}); });
}

std::string escaped(std::string_view text) {
    std::string out;
    for (const char byte : text) {
        out += fmt::format("%{:02x}", static_cast<unsigned char>(byte));
    }
    return out;
}

void check_address(std::string_view url) {
    const auto settings = read(url).value;
    if (!settings) {
        return;
    }
    const std::string& address = settings->address;
    require(printable(address) == address, "an address is safe to print", address);
    const auto again = read(address).value;
    require(again && again->endpoints == settings->endpoints &&
                again->service == settings->service && again->database == settings->database &&
                again->prefix == settings->prefix,
            "an address is a URL of the same server, database and prefix", address);
    require(again->user.empty() && again->password.empty() && again->sentinel_password.empty(),
            "an address has no credentials", address);
}

/// Whatever is around a password, and however wrong, it is not repeated.
void check_secrecy(std::string_view url, std::string_view before, std::string_view after) {
    // Made from the input, which therefore cannot contain it.
    const auto secret =
        std::to_string(std::hash<std::string>{}(fmt::format("{}{}{}", url, before, after)));
    const auto password = fmt::format("{}{}{}", before, secret, after);
    const auto keeps_secret = [&](const std::string& text) {
        const auto [settings, error] = read(text);
        require(!(settings ? settings->address : error).contains(secret),
                "a password is in no address and no error", text);
    };

    // A pasted password with both of these could be a query.
    if (!password.contains('?') || !password.contains('=')) {
        for (const char* scheme : {"redis", "rediss+sentinel", "unix", "http"}) {
            keeps_secret(fmt::format("{}://user:{}@{}", scheme, password, url));
        }
    }
    const auto location = url.substr(0, url.find('?'));
    keeps_secret(fmt::format("{}?password={}&{}", location, secret, after));
    keeps_secret(fmt::format("{}?sentinel_password={}&{}", location, secret, after));

    const auto plain = read(fmt::format("redis://:{}@host", escaped(password))).value;
    require(plain && plain->password == password, "any password can be escaped", password);
}

} // namespace

void test_url(std::string_view input) {
    const auto url = take_line(input);
    const auto before = take_line(input);
    check_address(url);
    check_secrecy(url, before, input);
}

} // namespace latchkey::fuzz
