#include <latchkey/client.hpp>

#include "engine/core.hpp"
#include "sync/barrier_state.hpp"
#include "sync/latch_state.hpp"
#include "sync/pool.hpp"

#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace latchkey {
namespace {

ClientOptions with_url(ClientOptions options, std::string_view url) {
    options.url = url;
    return options;
}

} // namespace

Client::Client(std::string_view url, ClientOptions options)
    : Client{with_url(std::move(options), url)} {}

Client::Client(const ClientOptions& options) : core_{std::make_shared<engine::Core>(options)} {}

Client Client::from_environment(ClientOptions options) {
    for (const auto& [option, variable] :
         {std::pair{&options.url, "LATCHKEY_URL"}, std::pair{&options.label, "LATCHKEY_LABEL"},
          std::pair{&options.tls.ca_file, "LATCHKEY_TLS_CA"},
          std::pair{&options.tls.cert_file, "LATCHKEY_TLS_CERT"},
          std::pair{&options.tls.key_file, "LATCHKEY_TLS_KEY"},
          std::pair{&options.tls.server_name, "LATCHKEY_TLS_SERVER_NAME"}}) {
        const char* const value = std::getenv(variable); // NOLINT(concurrency-mt-unsafe)
        if (option->empty() && value != nullptr) {
            *option = value;
        }
    }
    if (options.url.empty()) {
        throw std::invalid_argument{
            "no server is named; set LATCHKEY_URL, for example to redis://127.0.0.1:6379"};
    }
    return Client{options};
}

// Through a script, so that it shows that real requests would work.
void Client::ping() const {
    static_cast<void>(sync::Pool{core_, {.object = core_->server(), .options = {}}}.available());
}

const std::string& Client::address() const noexcept {
    return core_->settings()->address;
}

Latch Client::latch(std::string_view name, std::int64_t count, const LatchOptions& options) const {
    return Latch{sync::LatchState::make(core_, name, count, options)};
}

Latch Client::latch(std::string_view name, const LatchOptions& options) const {
    return Latch{sync::LatchState::make(core_, name, std::nullopt, options)};
}

Barrier Client::barrier(std::string_view name, std::int64_t parties, BarrierOptions options) const {
    return Barrier{sync::BarrierState::make(core_, name, parties, std::move(options))};
}

Barrier Client::barrier(std::string_view name, BarrierOptions options) const {
    return Barrier{sync::BarrierState::make(core_, name, std::nullopt, std::move(options))};
}

} // namespace latchkey
