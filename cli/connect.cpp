#include "connect.hpp"

#include <cstdlib>
#include <stdexcept>

namespace latchkey::cli {

Client connect(const Arguments& arguments) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
    const char* const variable = std::getenv("LATCHKEY_URL");
    const auto url = arguments.text(url_option).value_or(variable != nullptr ? variable : "");
    if (url.empty()) {
        throw std::invalid_argument{
            "no server is given; pass --url or set LATCHKEY_URL, to the same server on every host: "
            "export LATCHKEY_URL=redis://127.0.0.1:6379"};
    }
    return Client{url};
}

} // namespace latchkey::cli
