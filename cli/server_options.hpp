#pragma once

#include "command.hpp"

#include <array>

namespace latchkey::cli {

inline constexpr Option url_option{
    .names = "url", .value = "URL", .help = "The server (default: $LATCHKEY_URL)"};

inline constexpr Option label_option{
    .names = "label", .value = "TEXT", .help = "Describes us in ls (default: $LATCHKEY_LABEL)"};

// Named as in redis-cli.
inline constexpr Option cacert_option{
    .names = "cacert", .value = "FILE", .help = "For rediss://, the authorities to trust"};
inline constexpr Option cert_option{
    .names = "cert", .value = "FILE", .help = "For rediss://, a client certificate"};
inline constexpr Option key_option{
    .names = "key", .value = "FILE", .help = "Its key, if that is in another file"};
inline constexpr Option sni_option{
    .names = "sni", .value = "HOST", .help = "The name that the server's certificate must have"};
inline constexpr Option insecure_option{.names = "insecure",
                                        .help = "Do not verify the server's certificate"};

/// Every command has these, and they may also come before its name.
inline constexpr std::array server_options{url_option, label_option, cacert_option,  cert_option,
                                           key_option, sni_option,   insecure_option};

} // namespace latchkey::cli
