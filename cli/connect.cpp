#include "connect.hpp"

#include "server_options.hpp"

#include <stdexcept>
#include <utility>

namespace latchkey::cli {

Client connect(const Arguments& arguments, Observer observer) {
    const auto url = arguments.text(url_option);
    // Most likely an unset variable. The environment's server may be one that others do not use.
    if (url && url->empty()) {
        throw std::invalid_argument{"--url must not be empty"};
    }
    return Client::from_environment({.url = url.value_or(""),
                                     .tls = {.ca_file = arguments.text(cacert_option).value_or(""),
                                             .cert_file = arguments.text(cert_option).value_or(""),
                                             .key_file = arguments.text(key_option).value_or(""),
                                             .server_name = arguments.text(sni_option).value_or(""),
                                             .verify = !arguments.has(insecure_option)},
                                     .label = arguments.text(label_option).value_or(""),
                                     .observer = std::move(observer)});
}

} // namespace latchkey::cli
